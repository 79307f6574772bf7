import type { PgTable } from "drizzle-orm/pg-core";
import * as schema from "@/db/schema";

// A test fails until every table with an `analysis_id` or a `run_id` is in one of these lists.

/** Their rows go with their run, by `analysis_id` and `run_id`. */
export const RUN_TABLES: PgTable[] = [
  schema.runCaptures,
  schema.rejectedEvents,
  schema.batches,
  schema.runRemovals,
  schema.seals,
  schema.approvals,
];

/** Their rows go with the last run of their analysis, by `analysis_id`. */
export const ANALYSIS_TABLES: PgTable[] = [schema.policyTexts, schema.targets];

/** Retention has a statement for each of these. */
export const TABLES_WITH_OWN_STEP: PgTable[] = [schema.runs, schema.events, schema.rollups];

/** What people decided and did. */
export const KEPT_TABLES: PgTable[] = [schema.reviews, schema.exceptions, schema.actions];
