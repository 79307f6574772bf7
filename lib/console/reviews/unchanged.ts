import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { actions } from "@/db/schema";
import { instantSchema } from "@/lib/events/fields";
import { AppError } from "../base/errors";
import type { ActionName } from "../base/record-action";
import type { ReviewRow } from "../records/review";

export const seenQuerySchema = z.object({
  seen: instantSchema
    .optional()
    .describe("The task's `updated_at` when it was read. If it has changed since, the reply is 409."),
});
export type Seen = z.output<typeof seenQuerySchema>;

const DEEDS: Partial<Record<ActionName, string>> = {
  "review.claimed": "claimed it",
  "review.assigned": "assigned it",
  "review.unassigned": "unassigned it",
  "review.commented": "commented on it",
  "review.decided": "decided it",
  "review.reopened": "reopened it",
};

/** Refuses an action that comes from a page older than the task. The caller holds the task's lock. */
export async function requireUnchanged(tx: Queryable, review: ReviewRow, { seen }: Seen): Promise<void> {
  if (seen === undefined || Date.parse(seen) === review.updatedAt.getTime()) return;
  const [last] = await tx
    .select()
    .from(actions)
    .where(eq(actions.subjectId, review.id))
    .orderBy(desc(actions.id))
    .limit(1);
  const deed = DEEDS[last?.action as ActionName];
  const change = deed ? `${last?.actorName} ${deed}` : "there is new evidence";
  throw new AppError(
    "conflict",
    `The task of ${review.analysisId} has changed since you loaded it: ${change}. Look at it again before you go on.`,
  );
}
