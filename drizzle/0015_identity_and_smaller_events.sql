CREATE TABLE "console_identity" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"holds_version" uuid DEFAULT gen_random_uuid() NOT NULL
);
--> statement-breakpoint
DROP INDEX "event_by_analysis";--> statement-breakpoint
DROP INDEX "event_by_run";--> statement-breakpoint
DROP INDEX "event_by_host";--> statement-breakpoint
DROP INDEX "event_by_target";--> statement-breakpoint
DROP INDEX "event_by_rule";--> statement-breakpoint
DROP INDEX "event_by_kind";--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "cut_short" boolean;--> statement-breakpoint
ALTER TABLE "sandbox_audit_event" ADD COLUMN "call_op" text;--> statement-breakpoint
ALTER TABLE "sandbox_audit_event" ADD COLUMN "call_name" text;--> statement-breakpoint
ALTER TABLE "sandbox_audit_event" ADD COLUMN "call_program" text;--> statement-breakpoint
ALTER TABLE "sandbox_audit_event" ADD COLUMN "call_found" boolean;--> statement-breakpoint
CREATE INDEX "event_by_analysis" ON "sandbox_audit_event" USING btree ("analysis_id","ts");--> statement-breakpoint
CREATE INDEX "event_by_run" ON "sandbox_audit_event" USING btree ("run_id","ts");--> statement-breakpoint
CREATE INDEX "event_by_host" ON "sandbox_audit_event" USING btree ("host","ts");--> statement-breakpoint
CREATE INDEX "event_by_target" ON "sandbox_audit_event" USING btree (hashtextextended("path_or_addr", 0),"ts");--> statement-breakpoint
CREATE INDEX "event_by_rule" ON "sandbox_audit_event" USING btree (hashtextextended("rule", 0),"ts") WHERE rule is not null;--> statement-breakpoint
CREATE INDEX "event_by_kind" ON "sandbox_audit_event" USING btree ("kind","ts") WHERE kind <> 'fs_read';--> statement-breakpoint
INSERT INTO "console_identity" DEFAULT VALUES;
