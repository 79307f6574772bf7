CREATE TABLE "run_seal" (
	"analysis_id" text NOT NULL,
	"run_id" uuid NOT NULL,
	"is_due" boolean NOT NULL,
	"statement" jsonb NOT NULL,
	"key_id" text NOT NULL,
	"signature" text NOT NULL,
	CONSTRAINT "run_seal_analysis_id_run_id_pk" PRIMARY KEY("analysis_id","run_id")
);
--> statement-breakpoint
ALTER TABLE "run_seal" ADD CONSTRAINT "run_seal_analysis_id_analysis_id_fk" FOREIGN KEY ("analysis_id") REFERENCES "public"."analysis"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "run_seal_due" ON "run_seal" USING btree ("key_id") WHERE is_due;