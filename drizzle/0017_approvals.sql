CREATE TABLE "approval" (
	"analysis_id" text NOT NULL,
	"id" uuid NOT NULL,
	"run_id" uuid NOT NULL,
	"sender_id" text NOT NULL,
	"host" text NOT NULL,
	"command" jsonb NOT NULL,
	"kind" text NOT NULL,
	"op" text,
	"targets" jsonb NOT NULL,
	"address" text,
	"pid" integer,
	"program" text,
	"argv" jsonb,
	"lead_up" jsonb NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"decision" text,
	"note" text,
	"decided_by" text,
	"decided_at" timestamp (3) with time zone,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "approval_analysis_id_id_pk" PRIMARY KEY("analysis_id","id")
);
--> statement-breakpoint
ALTER TABLE "policy_exception" ALTER COLUMN "review_id" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "policy_exception" ADD COLUMN "approval_id" uuid;--> statement-breakpoint
CREATE INDEX "approval_by_id" ON "approval" USING btree ("id");--> statement-breakpoint
CREATE INDEX "approval_by_run" ON "approval" USING btree ("run_id");--> statement-breakpoint
CREATE INDEX "approval_by_time" ON "approval" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "approval_pending" ON "approval" USING btree ("expires_at") WHERE status = 'pending';