import { z } from "zod";
import { recordAction } from "@/lib/actions/record";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { parse } from "@/lib/errors";
import { textSchema } from "@/lib/events/fields";
import { toReview, type Review } from "./review";
import { lockReview, updateReview } from "./rows";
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
