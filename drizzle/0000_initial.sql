CREATE TABLE "auth_account" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"account_id" text NOT NULL,
	"provider_id" text NOT NULL,
	"password" text,
	"access_token" text,
	"refresh_token" text,
	"id_token" text,
	"access_token_expires_at" timestamp (3) with time zone,
	"refresh_token_expires_at" timestamp (3) with time zone,
	"scope" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "api_token" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"hash" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_used_at" timestamp (3) with time zone,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "api_token_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "auth_session" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"token" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"ip_address" text,
	"user_agent" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "auth_session_token_unique" UNIQUE("token")
);
--> statement-breakpoint
CREATE TABLE "console_setting" (
	"name" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "setup_link" (
	"hash" text PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "auth_user" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"email" text NOT NULL,
	"email_verified" boolean DEFAULT false NOT NULL,
	"image" text,
	"role" text DEFAULT 'reader' NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "auth_user_email_unique" UNIQUE("email")
);
--> statement-breakpoint
CREATE TABLE "auth_verification" (
	"id" text PRIMARY KEY NOT NULL,
	"identifier" text NOT NULL,
	"value" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "analysis" (
	"id" text PRIMARY KEY NOT NULL,
	"status" text DEFAULT 'active' NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "run_policy_text" (
	"analysis_id" text NOT NULL,
	"digest" text NOT NULL,
	"yaml" text NOT NULL,
	CONSTRAINT "run_policy_text_analysis_id_digest_pk" PRIMARY KEY("analysis_id","digest")
);
--> statement-breakpoint
CREATE TABLE "run" (
	"analysis_id" text NOT NULL,
	"id" uuid NOT NULL,
	"sender_id" text NOT NULL,
	"command" jsonb NOT NULL,
	"host" text NOT NULL,
	"mode" text NOT NULL,
	"labels" jsonb,
	"isolation" text,
	"home" text,
	"scratch" text,
	"collector_version" text,
	"policy_name" text,
	"policy_hash" text,
	"policy_digest" text,
	"quarantine_at" text,
	"started_at" timestamp (3) with time zone NOT NULL,
	"finished_at" timestamp (3) with time zone,
	"exit_code" integer,
	"outcome" text,
	"resources" jsonb,
	"last_seq" bigint,
	"event_count" bigint DEFAULT 0 NOT NULL,
	"review_id" uuid,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "run_analysis_id_id_pk" PRIMARY KEY("analysis_id","id")
);
--> statement-breakpoint
CREATE TABLE "event_batch" (
	"analysis_id" text NOT NULL,
	"id" bigserial NOT NULL,
	"run_id" uuid NOT NULL,
	"first_seq" bigint NOT NULL,
	"last_seq" bigint NOT NULL,
	"position" bigint,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "event_batch_analysis_id_id_pk" PRIMARY KEY("analysis_id","id")
);
--> statement-breakpoint
CREATE TABLE "sandbox_audit_event" (
	"id" bigserial NOT NULL,
	"seq" bigint NOT NULL,
	"batch_id" bigint DEFAULT 0 NOT NULL,
	"count" bigint DEFAULT 1 NOT NULL,
	"ts" timestamp (3) with time zone NOT NULL,
	"run_id" uuid NOT NULL,
	"pid" integer,
	"allowed" boolean NOT NULL,
	"blocked" boolean NOT NULL,
	"analysis_id" text NOT NULL,
	"host" text NOT NULL,
	"mode" text NOT NULL,
	"kind" text NOT NULL,
	"severity" text NOT NULL,
	"path_or_addr" text NOT NULL,
	"rule" text,
	"raw_detail" jsonb,
	CONSTRAINT "sandbox_audit_event_analysis_id_run_id_seq_pk" PRIMARY KEY("analysis_id","run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "feed_head" (
	"id" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"position" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "rejected_event" (
	"analysis_id" text NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" bigint NOT NULL,
	"message" text NOT NULL,
	CONSTRAINT "rejected_event_analysis_id_run_id_seq_pk" PRIMARY KEY("analysis_id","run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "event_rollup" (
	"analysis_id" text NOT NULL,
	"width_seconds" integer NOT NULL,
	"bucket" timestamp (3) with time zone NOT NULL,
	"host" text NOT NULL,
	"mode" text NOT NULL,
	"kind" text NOT NULL,
	"severity" text NOT NULL,
	"blocked" boolean NOT NULL,
	"count" numeric NOT NULL,
	CONSTRAINT "event_rollup_pk" PRIMARY KEY("analysis_id","width_seconds","bucket","host","mode","kind","severity","blocked")
);
--> statement-breakpoint
CREATE TABLE "action_log" (
	"analysis_id" text DEFAULT '' NOT NULL,
	"id" bigserial NOT NULL,
	"actor_id" text NOT NULL,
	"actor_name" text NOT NULL,
	"action" text NOT NULL,
	"subject_id" text NOT NULL,
	"detail" jsonb,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "action_log_analysis_id_id_pk" PRIMARY KEY("analysis_id","id")
);
--> statement-breakpoint
CREATE TABLE "review_task" (
	"analysis_id" text NOT NULL,
	"id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"run_id" uuid NOT NULL,
	"severity" text NOT NULL,
	"cause" jsonb NOT NULL,
	"status" text DEFAULT 'open' NOT NULL,
	"verdict" text,
	"note" text,
	"decided_by" text,
	"decided_at" timestamp (3) with time zone,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "review_task_analysis_id_id_pk" PRIMARY KEY("analysis_id","id")
);
--> statement-breakpoint
ALTER TABLE "auth_account" ADD CONSTRAINT "auth_account_user_id_auth_user_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."auth_user"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "auth_session" ADD CONSTRAINT "auth_session_user_id_auth_user_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."auth_user"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "run_policy_text" ADD CONSTRAINT "run_policy_text_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "run" ADD CONSTRAINT "run_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "review_task" ADD CONSTRAINT "review_task_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "auth_account_by_user" ON "auth_account" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "auth_session_by_user" ON "auth_session" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "auth_verification_by_identifier" ON "auth_verification" USING btree ("identifier");--> statement-breakpoint
CREATE INDEX "analysis_by_time" ON "analysis" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "analysis_by_status" ON "analysis" USING btree ("status");--> statement-breakpoint
CREATE INDEX "run_by_id" ON "run" USING btree ("id");--> statement-breakpoint
CREATE INDEX "run_by_time" ON "run" USING btree ("started_at","id");--> statement-breakpoint
CREATE INDEX "run_by_analysis" ON "run" USING btree ("analysis_id","started_at","id");--> statement-breakpoint
CREATE INDEX "run_by_label" ON "run" USING gin ("labels" jsonb_path_ops);--> statement-breakpoint
CREATE INDEX "event_batch_by_position" ON "event_batch" USING btree ("position");--> statement-breakpoint
CREATE INDEX "event_by_time" ON "sandbox_audit_event" USING btree ("ts","id");--> statement-breakpoint
CREATE INDEX "event_by_analysis" ON "sandbox_audit_event" USING btree ("analysis_id","ts","id");--> statement-breakpoint
CREATE INDEX "event_by_run" ON "sandbox_audit_event" USING btree ("run_id","ts","id");--> statement-breakpoint
CREATE INDEX "event_by_host" ON "sandbox_audit_event" USING btree ("host","ts","id");--> statement-breakpoint
CREATE INDEX "event_by_kind" ON "sandbox_audit_event" USING btree ("kind","ts","id") WHERE kind <> 'fs_read';--> statement-breakpoint
CREATE INDEX "event_by_severity" ON "sandbox_audit_event" USING btree ("severity","ts","id") WHERE severity <> 'info';--> statement-breakpoint
CREATE INDEX "event_blocked" ON "sandbox_audit_event" USING btree ("ts","id") WHERE blocked;--> statement-breakpoint
CREATE INDEX "event_rollup_by_time" ON "event_rollup" USING btree ("width_seconds","bucket");--> statement-breakpoint
CREATE INDEX "action_log_by_subject" ON "action_log" USING btree ("subject_id","id");--> statement-breakpoint
CREATE UNIQUE INDEX "review_task_one_open" ON "review_task" USING btree ("analysis_id") WHERE status = 'open';--> statement-breakpoint
CREATE INDEX "review_task_by_id" ON "review_task" USING btree ("id");--> statement-breakpoint
CREATE INDEX "review_task_by_time" ON "review_task" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "review_task_by_status" ON "review_task" USING btree ("status","created_at","id");