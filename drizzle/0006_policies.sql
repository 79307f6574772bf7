CREATE TABLE "policy_exception" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"policy_name" text NOT NULL,
	"scope" text NOT NULL,
	"analysis_id" text NOT NULL,
	"review_id" uuid NOT NULL,
	"kind" text NOT NULL,
	"target" text NOT NULL,
	"reason" text,
	"expires_at" timestamp (3) with time zone,
	"status" text DEFAULT 'proposed' NOT NULL,
	"proposed_by_id" text NOT NULL,
	"proposed_by_name" text NOT NULL,
	"decided_by_name" text,
	"decided_at" timestamp (3) with time zone,
	"decision_note" text,
	"revoked_by_name" text,
	"revoked_at" timestamp (3) with time zone,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "policy_version" (
	"name" text NOT NULL,
	"version" integer NOT NULL,
	"yaml" text NOT NULL,
	"hash" text NOT NULL,
	"author_id" text NOT NULL,
	"author_name" text NOT NULL,
	"note" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "policy_version_name_version_pk" PRIMARY KEY("name","version")
);
--> statement-breakpoint
ALTER TABLE "run_capture" ADD COLUMN "facts" jsonb;--> statement-breakpoint
ALTER TABLE "run_capture" ADD COLUMN "exceptions" jsonb;--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "policy_source" text;--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "policy_version" integer;--> statement-breakpoint
CREATE INDEX "policy_exception_by_policy" ON "policy_exception" USING btree ("policy_name","status");--> statement-breakpoint
CREATE INDEX "policy_exception_by_status" ON "policy_exception" USING btree ("status","created_at","id");--> statement-breakpoint
CREATE INDEX "policy_exception_by_review" ON "policy_exception" USING btree ("review_id");--> statement-breakpoint
CREATE UNIQUE INDEX "policy_exception_proposed_once" ON "policy_exception" USING btree ("review_id","policy_name","scope","kind",md5("target")) WHERE status = 'proposed';--> statement-breakpoint
CREATE INDEX "run_by_policy" ON "run" USING btree ("policy_name","started_at","id");--> statement-breakpoint
CREATE FUNCTION "refuse_version_edit"() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	RAISE EXCEPTION 'policy_version is append-only' USING ERRCODE = 'insufficient_privilege';
END $$;--> statement-breakpoint
CREATE RULE "policy_version_no_update" AS ON UPDATE TO "policy_version" DO INSTEAD SELECT "refuse_version_edit"();--> statement-breakpoint
CREATE RULE "policy_version_no_delete" AS ON DELETE TO "policy_version" DO INSTEAD SELECT "refuse_version_edit"();--> statement-breakpoint
REVOKE TRUNCATE ON "policy_version" FROM CURRENT_USER;
