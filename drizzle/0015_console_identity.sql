ALTER TABLE "run" ADD COLUMN "cut_short" boolean;--> statement-breakpoint
INSERT INTO "console_setting" ("name", "value")
VALUES ('console_id', gen_random_uuid()::text), ('holds_version', gen_random_uuid()::text);--> statement-breakpoint
CREATE FUNCTION renew_holds_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "console_setting" SET "value" = gen_random_uuid()::text WHERE "name" = 'holds_version';
  RETURN NULL;
END $$;--> statement-breakpoint
-- Deferred, so that this one row is the last that a transaction locks, and no two can deadlock over it.
CREATE CONSTRAINT TRIGGER "analysis_status_changed" AFTER UPDATE OF "status" ON "analysis"
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (OLD."status" <> NEW."status")
EXECUTE FUNCTION renew_holds_version();
