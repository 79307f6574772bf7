ALTER TABLE "policy_exception" ADD COLUMN "narrowest" text;--> statement-breakpoint
ALTER TABLE "policy_exception" ADD COLUMN "cause_severity" text;--> statement-breakpoint
ALTER TABLE "policy_exception" ADD COLUMN "opens" jsonb;