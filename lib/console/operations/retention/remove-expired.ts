import type { Queryable } from "@/db/client";
import { runRemovals, runs } from "@/db/schema";
import type { JobContext } from "@/lib/console/base/job-runner";
import { log } from "@/lib/console/base/log";
import { lockAnalysis } from "@/lib/console/records/analysis-lock";
import { deleteEvents } from "./delete-events";
import { isExpired } from "./expired";
import { finishRemovals, forgetUnusedTargets, pendingRemovals, startRemovals } from "./removals";
import { readRetentionDays } from "./settings";

const EVENTS_PER_STEP = 5000;

/**
 * A run goes in one transaction. Where it has more events than a step takes, the rest follow in later
 * ones, even if retention is switched off meanwhile. Summaries equal the stored events after each.
 */
export async function removeExpiredRuns(
  { db, signal }: JobContext,
  eventsPerStep = EVENTS_PER_STEP,
): Promise<void> {
  for (const analysisId of await analysesWithWork(db)) {
    let removed = 0;
    while (!signal.aborted) {
      const finished = await db.transaction((tx) => step(tx, analysisId, eventsPerStep));
      if (finished === undefined) break;
      removed += finished;
    }
    if (removed > 0) log.info({ analysis_id: analysisId, runs: removed }, "Retention removed runs");
  }
}

async function analysesWithWork(db: Queryable): Promise<Set<string>> {
  const days = await readRetentionDays(db);
  const begun = await db.selectDistinct({ id: runRemovals.analysisId }).from(runRemovals);
  const due = days ? await db.selectDistinct({ id: runs.analysisId }).from(runs).where(isExpired(days)) : [];
  return new Set([...begun, ...due].map(({ id }) => id));
}

/** How many runs are now wholly gone, or undefined when the analysis has nothing more to remove. */
async function step(tx: Queryable, analysisId: string, maxEvents: number): Promise<number | undefined> {
  await lockAnalysis(tx, analysisId);
  const days = await readRetentionDays(tx);
  let runIds = await pendingRemovals(tx, analysisId);
  if (runIds.length === 0 && days) runIds = await startRemovals(tx, analysisId, days, maxEvents);
  if (runIds.length === 0) return undefined;
  if ((await deleteEvents(tx, analysisId, runIds, maxEvents)) === maxEvents) return 0;
  await finishRemovals(tx, analysisId, runIds);
  await forgetUnusedTargets(tx, analysisId, days);
  return runIds.length;
}
