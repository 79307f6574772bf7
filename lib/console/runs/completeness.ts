import { and, eq, isNull, sql } from "drizzle-orm";
import type { Database, Queryable } from "@/db/client";
import { runs } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import type { IncompleteReason } from "@/db/schema/values";
import type { JobContext } from "../base/job-runner";
import { lockAnalysis } from "../records/analysis-lock";
import { missingCount } from "../records/gaps";
import type { RunRow } from "../records/run";
import { announceIncompleteRun } from "../webhooks/announce";

/** A collector reports every two seconds. Urgent events overtake a backlog, so a live run has brief gaps. */
export const PATIENCE_MS = 60_000;

type RunKey = Pick<RunRow, "analysisId" | "id">;

const overdue = sql`${STATEMENT_TIME} - make_interval(secs => ${PATIENCE_MS / 1000})`;
const hasGap = sql<boolean>`${missingCount} > 0`;
const reasonNow = sql<IncompleteReason | null>`case
  when run.cut_short then 'cut_short'
  when run.finished_at is null and run.updated_at < ${overdue} then 'silent'
  when ${hasGap} and (run.finished_at is not null or run.gap_seen_at < ${overdue}) then 'gap' end`;

/** The one place where a run becomes incomplete, or whole again. The caller holds the analysis's lock. */
export async function settleCompleteness(tx: Queryable, { analysisId, id }: RunKey): Promise<void> {
  const isThisRun = and(eq(runs.analysisId, analysisId), eq(runs.id, id));
  const [run] = await tx
    .select({ marked: runs.incomplete, gapSeenAt: runs.gapSeenAt, reason: reasonNow, hasGap })
    .from(runs)
    .where(isThisRun);
  if (!run) return;
  if (run.hasGap !== (run.gapSeenAt !== null)) {
    await tx
      .update(runs)
      .set({ gapSeenAt: run.hasGap ? STATEMENT_TIME : null })
      .where(isThisRun);
  }
  if (run.reason === run.marked) return;
  await tx.update(runs).set({ incomplete: run.reason, markedAt: STATEMENT_TIME }).where(isThisRun);
  if (run.reason && !run.marked) await announceIncompleteRun(tx, { analysisId, id }, run.reason);
}

/** Ingest calls this after storing a batch. A live run costs no query here: the periodic sweep checks it. */
export async function settleAfterBatch(tx: Queryable, run: RunRow): Promise<void> {
  if (run.finishedAt || run.incomplete) await settleCompleteness(tx, run);
}

/** Finds what no batch announces: silence, and a gap that stays open while the job runs. */
export async function markIncompleteRuns({ db, signal, workingForMs }: JobContext): Promise<void> {
  // After an outage of the console every collector seems silent, until it has had time to try again.
  if (workingForMs < PATIENCE_MS) return;
  for (const run of await findUnsettled(db)) {
    if (signal.aborted) return;
    await db.transaction(async (tx) => {
      await lockAnalysis(tx, run.analysisId);
      await settleCompleteness(tx, run);
    });
  }
}

const MAX_RUNS_PER_SWEEP = 1000;

function findUnsettled(db: Database): Promise<RunKey[]> {
  return db
    .select({ analysisId: runs.analysisId, id: runs.id })
    .from(runs)
    .where(
      and(
        isNull(runs.finishedAt),
        sql`run.incomplete is distinct from 'silent'`,
        sql`(run.incomplete is distinct from ${reasonNow} or (${hasGap}) <> (run.gap_seen_at is not null))`,
      ),
    )
    .limit(MAX_RUNS_PER_SWEEP);
}
