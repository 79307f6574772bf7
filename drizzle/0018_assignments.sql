CREATE TABLE "policy_assignment" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"label" text NOT NULL,
	"host" text NOT NULL,
	"policy_name" text NOT NULL,
	"author_name" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "policy_assignment_once" UNIQUE("label","host")
);
--> statement-breakpoint
ALTER TABLE "run" ADD COLUMN "policy_assignment" text;