import { and, eq } from "drizzle-orm";
import { reviews } from "@/db/schema";
import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { toReview, type Review } from "../records/review";
import { lockReview, updateReview } from "../records/review-rows";
import { refreshAnalysisStatus } from "../runs/analyses/refresh-status";
import { announceQuarantine } from "../webhooks/announce";
import { withdrawProposals } from "./exceptions/withdraw";
import { requireUnchanged, type Seen } from "./unchanged";

/** Withdraws a verdict, which stays in the action log, and holds the analysis until there is a new one. */
export async function reopenReview(ctx: Context, id: string, seen: Seen = {}): Promise<Review> {
  requireRole(ctx.actor, "reviewer");
  return ctx.db.transaction(async (tx) => {
    const review = await lockReview(tx, id);
    await requireUnchanged(tx, review, seen);
    if (review.status === "open") throw new AppError("conflict", "This task is already open.");
    if (
      await tx.$count(reviews, and(eq(reviews.analysisId, review.analysisId), eq(reviews.status, "open")))
    ) {
      throw new AppError("conflict", "This analysis has another open task. Decide that one first.");
    }
    const reopened = await updateReview(tx, review, {
      status: "open",
      revision: review.revision + 1,
      verdict: null,
      note: null,
      decidedBy: null,
      decidedAt: null,
    });
    await refreshAnalysisStatus(tx, review.analysisId);
    await recordAction(tx, ctx.actor, "review.reopened", review, { revision: reopened.revision });
    await withdrawProposals(tx, ctx.actor, review);
    await announceQuarantine(tx, ctx.actor, review.id, "reopened");
    return toReview(reopened);
  });
}
