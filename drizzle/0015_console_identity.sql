ALTER TABLE "run" ADD COLUMN "cut_short" boolean;--> statement-breakpoint
INSERT INTO "console_setting" ("name", "value")
VALUES ('console_id', gen_random_uuid()::text), ('holds_version', gen_random_uuid()::text);
