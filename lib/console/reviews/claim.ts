import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { toReview, type Review } from "../records/review";
import { lockOpenReview, updateReview } from "../records/review-rows";
import { requireUnchanged, type Seen } from "./unchanged";

/** Takes a task that nobody has. A claim only tells others so: any reviewer may still decide it. */
export async function claimReview(ctx: Context, id: string, seen: Seen = {}): Promise<Review> {
  const { actor } = ctx;
  requireRole(actor, "reviewer");
  return ctx.db.transaction(async (tx) => {
    const review = await lockOpenReview(tx, id);
    if (review.assigneeId === actor.id) return toReview(review);
    if (review.assigneeId !== null) {
      throw new AppError("conflict", `${review.assigneeName} already has this task.`);
    }
    await requireUnchanged(tx, review, seen);
    await recordAction(tx, actor, "review.claimed", review);
    return toReview(await updateReview(tx, review, { assigneeId: actor.id, assigneeName: actor.name }));
  });
}
