import { z } from "zod";
import { listAssignableUsers } from "../access/users/list-assignable";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { toReview, type Review } from "../records/review";
import { lockOpenReview, updateReview } from "../records/review-rows";
import { requireUnchanged, type Seen } from "./unchanged";

export const assignmentSchema = z.object({ assignee_id: z.string().nullable() });
export type Assignment = z.input<typeof assignmentSchema>;

/** Gives a task to a user, or with null to nobody, whoever has it now. */
export async function assignReview(
  ctx: Context,
  id: string,
  assignment: Assignment,
  seen: Seen = {},
): Promise<Review> {
  requireRole(ctx.actor, "reviewer");
  const { assignee_id } = parse(assignmentSchema, assignment);
  const user = (await listAssignableUsers(ctx)).find((candidate) => candidate.id === assignee_id);
  if (assignee_id !== null && !user) {
    throw new AppError("invalid", "assignee_id: not a reviewer or admin who can sign in");
  }
  return ctx.db.transaction(async (tx) => {
    const review = await lockOpenReview(tx, id);
    if (review.assigneeId === assignee_id) return toReview(review);
    await requireUnchanged(tx, review, seen);
    await recordAction(tx, ctx.actor, user ? "review.assigned" : "review.unassigned", review, {
      assignee: user?.name ?? review.assigneeName,
    });
    return toReview(
      await updateReview(tx, review, { assigneeId: assignee_id, assigneeName: user?.name ?? null }),
    );
  });
}
