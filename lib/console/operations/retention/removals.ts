import { and, eq, inArray, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { runRemovals, runs } from "@/db/schema";
import { AppError } from "@/lib/console/base/errors";
import type { RunRow } from "@/lib/console/records/run";
import { lockFeedHead } from "../../events/feed-head";
import { isExpired } from "./expired";
import { ANALYSIS_TABLES, RUN_TABLES } from "./tables";

const RUNS_PER_STEP = 200;
const RETRY_AFTER_SECONDS = 5;

export async function pendingRemovals(tx: Queryable, analysisId: string): Promise<string[]> {
  const rows = await tx.select().from(runRemovals).where(eq(runRemovals.analysisId, analysisId));
  return rows.map(({ runId }) => runId);
}

/** Deletes the oldest expired runs: as many as have fewer than `maxEvents` in all, and at least one. */
export async function startRemovals(
  tx: Queryable,
  analysisId: string,
  days: number,
  maxEvents: number,
): Promise<string[]> {
  const expired = await tx
    .select({ id: runs.id, eventCount: runs.eventCount })
    .from(runs)
    .where(and(eq(runs.analysisId, analysisId), isExpired(days)))
    .orderBy(runs.startedAt, runs.id)
    .limit(RUNS_PER_STEP);
  let events = 0;
  const runIds = expired
    .filter(({ eventCount }, index) => (events += eventCount) < maxEvents || index === 0)
    .map(({ id }) => id);
  if (runIds.length > 0) await beginRemovals(tx, analysisId, runIds);
  return runIds;
}

/** Deletes the runs, and notes that their events have still to go. */
export async function beginRemovals(tx: Queryable, analysisId: string, runIds: string[]): Promise<void> {
  await tx.insert(runRemovals).values(runIds.map((runId) => ({ analysisId, runId })));
  await tx.delete(runs).where(and(eq(runs.analysisId, analysisId), inArray(runs.id, runIds)));
}

/** Once the runs' events are gone: whatever else was theirs, and their analysis if nothing is left of it. */
export async function finishRemovals(tx: Queryable, analysisId: string, runIds: string[]): Promise<void> {
  // A reader of the feed numbers batches under this lock. Without it, the two could deadlock on their rows.
  await lockFeedHead(tx);
  for (const table of RUN_TABLES) {
    await tx.execute(
      sql`delete from ${table} where analysis_id = ${analysisId} and run_id = any(${sql.param(runIds)}::uuid[])`,
    );
  }
  await tx.execute(sql`delete from run_policy_text where analysis_id = ${analysisId} and not exists (
    select from run where run.analysis_id = ${analysisId} and run.policy_digest = run_policy_text.digest)`);

  // A task keeps its run, so an analysis with no run has no task either.
  const [left] = await tx.select({ id: runs.id }).from(runs).where(eq(runs.analysisId, analysisId)).limit(1);
  if (left) return;
  for (const table of ANALYSIS_TABLES)
    await tx.execute(sql`delete from ${table} where analysis_id = ${analysisId}`);
  await tx.execute(sql`delete from analysis where id = ${analysisId}`);
}

/** Reads all the analysis's events, so it waits for the last of its expired runs. */
export async function forgetUnusedTargets(
  tx: Queryable,
  analysisId: string,
  days: number | null,
): Promise<void> {
  if (days) {
    const expired = and(eq(runs.analysisId, analysisId), isExpired(days));
    if ((await tx.select({ id: runs.id }).from(runs).where(expired).limit(1)).length > 0) return;
  }
  await tx.execute(sql`delete from event_target where analysis_id = ${analysisId} and target in (
    select target from event_target where analysis_id = ${analysisId}
    except select path_or_addr from sandbox_audit_event where analysis_id = ${analysisId})`);
}

/**
 * For ingest, on a run's first batch. A late batch for a removed run begins that run afresh, but only
 * once its old events are gone, or the new ones would be deleted with them.
 */
export async function refuseWhileRemoving(tx: Queryable, run: RunRow): Promise<void> {
  if (!(await pendingRemovals(tx, run.analysisId)).includes(run.id)) return;
  throw new AppError(
    "unavailable",
    "Retention is removing this run's earlier events. Send the batch again shortly.",
    RETRY_AFTER_SECONDS,
  );
}
