import { randomUUID } from "node:crypto";
import { and, desc, eq, or, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, reviews, runs } from "@/db/schema";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, type AnalysisStatus } from "@/lib/events/types";
import { recordAction, type ActionName } from "../base/record-action";
import type { Actor } from "../base/roles";
import { toStoredEvent } from "../events/event-rows";
import type { ReviewRow } from "../records/review";
import { readReview, updateReview } from "../records/review-rows";
import type { RunRow } from "../records/run";
import { causeKeyOf } from "../reviews/cause-key";
import { refreshAnalysisStatus } from "../runs/analyses/refresh-status";
import { announceQuarantine } from "../webhooks/announce";
import type { IncomingEvent } from "./batch";

/** The reasons that one batch gives for quarantining its run. */
interface Charge {
  sender: Actor;
  run: RunRow;
  /** The batch's worst new violation. */
  cause: StoredEvent;
  causeKey: string;
  /** The batch has violations with other causes too. */
  mixed: boolean;
}

/**
 * Puts a run's violations before a reviewer. The run joins the task that already holds the analysis,
 * if there is one, and otherwise opens one. The caller holds the analysis's lock.
 */
export async function quarantine(
  tx: Queryable,
  sender: Actor,
  run: RunRow,
  worstSeq: number,
  violations: IncomingEvent[],
): Promise<AnalysisStatus | undefined> {
  const cause = await readEvent(tx, run, worstSeq);
  const causeKey = causeKeyOf(cause, run);
  const mixed = violations.some((violation) => causeKeyOf(violation, run) !== causeKey);

  // A run stays with its task even after a release, so that a late batch does not undo the verdict.
  const task = run.reviewId
    ? await readReview(tx, run.reviewId)
    : await findHoldingReview(tx, run.analysisId);
  if (task) {
    await addToTask(tx, task, { sender, run, cause, causeKey, mixed });
    return undefined;
  }
  const review = { id: randomUUID(), analysisId: run.analysisId };
  await tx
    .insert(reviews)
    .values({ ...review, runId: run.id, severity: cause.severity, cause, causeKey, mixed });
  await linkRun(tx, run, review.id);
  await recordAction(tx, sender, "review.opened", review, { run_id: run.id, seq: cause.seq });
  const status = await refreshAnalysisStatus(tx, run.analysisId);
  await announceQuarantine(tx, sender, review.id, "violation");
  return status;
}

async function addToTask(tx: Queryable, task: ReviewRow, charge: Charge): Promise<void> {
  const { sender, run, cause, causeKey } = charge;
  const joins = run.reviewId === null;
  const worsens = task.cause === null || !isAtLeast(task.cause.severity, cause.severity);
  const differs = charge.mixed || causeKey !== task.causeKey;
  const isOpen = task.status === "open";
  // A repeat is news only if it got through, or if the reviewer has already decided.
  if (!joins && !worsens && !differs && cause.blocked && isOpen) return;

  const severity = isAtLeast(task.severity, cause.severity) ? task.severity : cause.severity;
  const revision = task.revision + 1;
  await updateReview(tx, task, {
    revision,
    mixed: task.mixed || differs,
    ...(isOpen && worsens && { runId: run.id, severity, cause, causeKey }),
  });

  const record = (action: ActionName): Promise<void> =>
    recordAction(tx, sender, action, task, { run_id: run.id, seq: cause.seq, revision });
  if (joins) {
    await linkRun(tx, run, task.id);
    await record("review.joined");
  }
  if (isOpen && severity !== task.severity) await record("review.escalated");
  else if (!joins) await record(isOpen ? "review.extended" : "review.late_violation");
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
