import { and, eq, getTableColumns, inArray, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, reviews, runs } from "@/db/schema";
import type { RunRow } from "../records/run";

const FIELDS = [
  "analysisId",
  "id",
  "mode",
  "isolation",
  "labels",
  "home",
  "scratch",
  "policyName",
  "policySource",
  "policyDigest",
  "quarantineAt",
  "finishedAt",
  "outcome",
  "lastSeq",
  "eventCount",
] as const;

export type CoveredRun = Pick<RunRow, (typeof FIELDS)[number]> & { taskId: string };

/** The runs that tasks answer for: those with a violation in them, and those that a manual quarantine cut short. */
export function readCoveredRuns(db: Queryable, taskIds: string[]): Promise<CoveredRun[]> {
  const all = getTableColumns(runs);
  const columns = Object.fromEntries(FIELDS.map((field) => [field, all[field]]));
  const wasRunning = sql`${reviews.createdAt} between ${runs.createdAt} and ${runs.updatedAt}`;
  return db
    .select({ ...(columns as Pick<typeof all, (typeof FIELDS)[number]>), taskId: reviews.id })
    .from(reviews)
    .innerJoin(runs, eq(runs.analysisId, reviews.analysisId))
    .where(
      and(
        inArray(reviews.id, taskIds),
        sql`(${runs.reviewId} = ${reviews.id} or ${runs.id} = ${reviews.runId}
          or (${reviews.reason} is not null and ${wasRunning}))`,
      ),
    )
    .orderBy(runs.startedAt, runs.id);
}

export function inRuns(covered: CoveredRun[]): SQL {
  const analysisIds = [...new Set(covered.map((run) => run.analysisId))];
  return sql`${events.analysisId} = any(${sql.param(analysisIds)}::text[])
    and ${events.runId} = any(${sql.param(covered.map((run) => run.id))}::uuid[])`;
}
