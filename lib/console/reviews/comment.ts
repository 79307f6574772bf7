import { z } from "zod";
import { textSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { toReview, type Review } from "../records/review";
import { lockReview, updateReview } from "../records/review-rows";
import { requireUnchanged, type Seen } from "./unchanged";

export const commentSchema = z.object({ note: textSchema(10_000).trim().min(1, "must not be empty") });
export type Comment = z.input<typeof commentSchema>;

/** A comment is an entry in the history, so it cannot be edited. A closed task takes one too. */
export async function commentOnReview(
  ctx: Context,
  id: string,
  comment: Comment,
  seen: Seen = {},
): Promise<Review> {
  requireRole(ctx.actor, "reviewer");
  const { note } = parse(commentSchema, comment);
  return ctx.db.transaction(async (tx) => {
    const review = await lockReview(tx, id);
    await requireUnchanged(tx, review, seen);
    await recordAction(tx, ctx.actor, "review.commented", review, { note });
    return toReview(await updateReview(tx, review, {}));
  });
}
