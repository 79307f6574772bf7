DROP INDEX "event_of_run_by_kind";--> statement-breakpoint
DROP INDEX "event_of_run_by_severity";--> statement-breakpoint
CREATE INDEX "event_of_run_by_kind" ON "sandbox_audit_event" USING btree ("analysis_id","run_id","kind","seq") WHERE run_id is not null and kind not in ('fs_read', 'fs_write');--> statement-breakpoint
CREATE INDEX "event_of_run_by_severity" ON "sandbox_audit_event" USING btree ("analysis_id","run_id","severity","seq") WHERE run_id is not null and severity <> 'info' and kind <> 'degradation';