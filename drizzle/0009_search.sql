CREATE TABLE "event_target" (
	"digest" uuid NOT NULL,
	"analysis_id" text NOT NULL,
	"target" text NOT NULL,
	CONSTRAINT "event_target_analysis_id_digest_pk" PRIMARY KEY("analysis_id","digest")
);
--> statement-breakpoint
CREATE INDEX "event_by_target" ON "sandbox_audit_event" USING btree (hashtextextended("path_or_addr", 0),"ts","id");--> statement-breakpoint
CREATE INDEX "event_by_rule" ON "sandbox_audit_event" USING btree (hashtextextended("rule", 0),"ts","id") WHERE rule is not null;--> statement-breakpoint
INSERT INTO "event_target" ("analysis_id", "digest", "target")
SELECT "analysis_id", encode(substr(sha256(convert_to("path_or_addr", 'UTF8')), 1, 16), 'hex')::uuid, "path_or_addr"
FROM "sandbox_audit_event" GROUP BY "analysis_id", "path_or_addr";--> statement-breakpoint
ANALYZE "sandbox_audit_event", "event_target";
