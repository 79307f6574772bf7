import { randomUUID } from "node:crypto";
import { and, desc, eq, or, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, reviews, runs } from "@/db/schema";
import { recordAction } from "@/lib/actions/record";
import { refreshAnalysisStatus } from "@/lib/analyses/refresh-status";
import { toStoredEvent } from "@/lib/audit/event-rows";
import type { Actor } from "@/lib/auth/roles";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, type AnalysisStatus } from "@/lib/events/types";
import type { ReviewRow } from "@/lib/reviews/review";
import { updateReview } from "@/lib/reviews/rows";
import type { RunRow } from "@/lib/runs/run";

/**
 * Puts a run's violation before a reviewer. It joins the task that already holds the analysis,
 * if there is one, and otherwise opens one. The caller holds the analysis's lock.
 */
export async function quarantine(
  tx: Queryable,
  sender: Actor,
  run: RunRow,
  seq: number,
): Promise<AnalysisStatus | undefined> {
  const cause = await readEvent(tx, run, seq);
  const holding = await findHoldingReview(tx, run.analysisId);

  if (!holding) {
    // The run's task was released, and a late batch must not undo that.
    if (run.reviewId) return undefined;
    const review = { id: randomUUID(), analysisId: run.analysisId };
    await tx.insert(reviews).values({ ...review, runId: run.id, severity: cause.severity, cause });
    await linkRun(tx, run, review.id);
    await recordAction(tx, sender, "review.opened", review, { run_id: run.id, seq });
    return refreshAnalysisStatus(tx, run.analysisId);
  }

  if (!run.reviewId) {
    await linkRun(tx, run, holding.id);
    await recordAction(tx, sender, "review.joined", holding, { run_id: run.id, seq });
  }
  const coversRun = (run.reviewId ?? holding.id) === holding.id;
  if (coversRun && holding.status === "open" && !isAtLeast(holding.severity, cause.severity)) {
    await updateReview(tx, holding, { runId: run.id, severity: cause.severity, cause });
    await recordAction(tx, sender, "review.escalated", holding, { run_id: run.id, seq });
  }
  return undefined;
}

async function readEvent(tx: Queryable, run: RunRow, seq: number): Promise<StoredEvent> {
  const [row] = await tx
    .select()
    .from(events)
    .where(and(eq(events.analysisId, run.analysisId), eq(events.runId, run.id), eq(events.seq, seq)));
  if (!row) throw new Error(`Event ${seq} of run ${run.id} is missing from the transaction that stored it.`);
  return toStoredEvent(row);
}

/** The open task, or else the one that rejected the analysis. */
async function findHoldingReview(tx: Queryable, analysisId: string): Promise<ReviewRow | undefined> {
  const isOpen = eq(reviews.status, "open");
  const [review] = await tx
    .select()
    .from(reviews)
    .where(and(eq(reviews.analysisId, analysisId), or(isOpen, eq(reviews.verdict, "confirmed"))))
    .orderBy(desc(sql`(${isOpen})`), desc(reviews.createdAt))
    .limit(1);
  return review;
}

async function linkRun(tx: Queryable, run: RunRow, reviewId: string): Promise<void> {
  await tx
    .update(runs)
    .set({ reviewId })
    .where(and(eq(runs.analysisId, run.analysisId), eq(runs.id, run.id)));
}
