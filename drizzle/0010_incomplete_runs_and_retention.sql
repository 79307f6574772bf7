CREATE TABLE "run_removal" (
	"analysis_id" text NOT NULL,
	"run_id" uuid NOT NULL,
	CONSTRAINT "run_removal_analysis_id_run_id_pk" PRIMARY KEY("analysis_id","run_id")
);
--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "incomplete" text;--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "marked_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "gap_seen_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "run_removal" ADD CONSTRAINT "run_removal_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "run_by_arrival" ON "run" USING btree ("created_at");--> statement-breakpoint
-- No batch will come to mark the runs that have already finished with a gap.
UPDATE "run" SET "incomplete" = 'gap', "marked_at" = now()
WHERE "finished_at" IS NOT NULL AND greatest("last_seq",
	(SELECT max("seq") FROM "sandbox_audit_event" WHERE "analysis_id" = "run"."analysis_id" AND "run_id" = "run"."id"),
	(SELECT max("seq") FROM "rejected_event" WHERE "analysis_id" = "run"."analysis_id" AND "run_id" = "run"."id")
) > "event_count" + (
	SELECT count(*) FROM "rejected_event" AS "rejected"
	WHERE "analysis_id" = "run"."analysis_id" AND "run_id" = "run"."id" AND NOT EXISTS (
		SELECT FROM "sandbox_audit_event"
		WHERE "analysis_id" = "run"."analysis_id" AND "run_id" = "run"."id" AND "seq" = "rejected"."seq"));
