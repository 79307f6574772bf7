import { randomUUID } from "node:crypto";
import { inArray } from "drizzle-orm";
import { z } from "zod";
import { reviews } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { groupOf, type Review, type ReviewRow } from "../records/review";
import { closeReview, lockUnchangedReview, seenRevisionSchema, verdictSchema } from "./decide";
import { reviewWithRerunSchema, withReruns, type ReviewWithRerun } from "./rerun";

export const MAX_DECIDED_TOGETHER = 100;

export const sharedDecisionSchema = verdictSchema.extend({
  tasks: z
    .array(z.object({ id: uuidSchema, revision: seenRevisionSchema }))
    .min(1)
    .max(MAX_DECIDED_TOGETHER)
    .refine((tasks) => new Set(tasks.map(({ id }) => id)).size === tasks.length, "lists a task twice"),
});
type SharedDecision = z.input<typeof sharedDecisionSchema>;

export const decidedReviewsSchema = z.object({ reviews: z.array(reviewWithRerunSchema) });

/** One verdict for tasks with the same cause. Either all of them are decided or none is. */
export async function decideTogether(
  ctx: Context,
  decision: SharedDecision,
): Promise<{ reviews: ReviewWithRerun[] }> {
  requireRole(ctx.actor, "reviewer");
  const { tasks, ...verdict } = parse(sharedDecisionSchema, decision);
  const seenRevisions = new Map(tasks.map(({ id, revision }) => [id, revision]));

  const closed = await ctx.db.transaction(async (tx) => {
    // Locks are taken in one order, so that two overlapping verdicts cannot deadlock.
    const found = await tx
      .select({ id: reviews.id })
      .from(reviews)
      .where(inArray(reviews.id, [...seenRevisions.keys()]))
      .orderBy(reviews.analysisId);
    const unknown = tasks.find((task) => !found.some(({ id }) => id === task.id));
    if (unknown) throw new AppError("not_found", `There is no review task ${unknown.id}.`);

    const locked: ReviewRow[] = [];
    for (const { id } of found) locked.push(await lockUnchangedReview(tx, id, seenRevisions.get(id)));
    if (new Set(locked.map(groupOf)).size > 1) {
      throw new AppError("conflict", "These tasks do not all have the same cause. Decide them one by one.");
    }

    const shared = { together: locked.length, decision_id: randomUUID() };
    const decided: Review[] = [];
    for (const review of locked) decided.push(await closeReview(tx, ctx.actor, review, verdict, shared));
    return decided;
  });
  return { reviews: await withReruns(ctx.db, closed) };
}
