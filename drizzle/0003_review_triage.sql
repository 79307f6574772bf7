CREATE TABLE "run_capture" (
	"analysis_id" text NOT NULL,
	"run_id" uuid NOT NULL,
	"entry_script" jsonb,
	"output_tail" text,
	CONSTRAINT "run_capture_analysis_id_run_id_pk" PRIMARY KEY("analysis_id","run_id")
);
--> statement-breakpoint
ALTER TABLE "review_task" ALTER COLUMN "cause" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "cause_key" text;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "mixed" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "reason" text;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "revision" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "assignee_id" text;--> statement-breakpoint
ALTER TABLE "review_task" ADD COLUMN "assignee_name" text;--> statement-breakpoint
ALTER TABLE "run_capture" ADD CONSTRAINT "run_capture_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "review_task_by_cause" ON "review_task" USING btree ("cause_key","decided_at");--> statement-breakpoint
CREATE INDEX "review_task_by_decision" ON "review_task" USING btree ("decided_at","id");--> statement-breakpoint
-- Rules, because a table with triggers cannot be sharded. Unlike privileges, they hold a superuser too.
CREATE FUNCTION "refuse_history_edit"() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	RAISE EXCEPTION 'action_log is append-only' USING ERRCODE = 'insufficient_privilege';
END $$;--> statement-breakpoint
CREATE RULE "action_log_no_update" AS ON UPDATE TO "action_log" DO INSTEAD SELECT "refuse_history_edit"();--> statement-breakpoint
CREATE RULE "action_log_no_delete" AS ON DELETE TO "action_log" DO INSTEAD SELECT "refuse_history_edit"();--> statement-breakpoint
REVOKE TRUNCATE ON "action_log" FROM CURRENT_USER;
