import { and, desc, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { actions } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import { VERDICTS } from "@/db/schema/values";
import { textSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction, type ActionName } from "../base/record-action";
import { requireRole, type Actor } from "../base/roles";
import { toReview, type Review, type ReviewRow } from "../records/review";
import { lockOpenReview, updateReview } from "../records/review-rows";
import { refreshAnalysisStatus } from "../runs/analyses/refresh-status";
import { announceVerdict } from "../webhooks/announce";
import { withRerun, type ReviewWithRerun } from "./rerun";

export const verdictSchema = z.object({ verdict: z.enum(VERDICTS), note: textSchema(10_000).nullish() });

/** The task's `revision` when it was read. With it, a verdict is refused if there is more to judge by now. */
export const seenRevisionSchema = z.int().min(1).nullish();

export const decisionSchema = verdictSchema.extend({ revision: seenRevisionSchema });
export type Decision = z.input<typeof decisionSchema>;

export async function decideReview(ctx: Context, id: string, decision: Decision): Promise<ReviewWithRerun> {
  requireRole(ctx.actor, "reviewer");
  const { revision, ...verdict } = parse(decisionSchema, decision);
  const decided = await ctx.db.transaction(async (tx) =>
    closeReview(tx, ctx.actor, await lockUnchangedReview(tx, id, revision), verdict),
  );
  return withRerun(ctx.db, decided);
}

const CHANGES: Partial<Record<ActionName, string>> = {
  "review.joined": "another run joined it",
  "review.escalated": "a worse violation arrived",
  "review.extended": "another violation arrived",
  "review.reopened": "it was decided and reopened",
};

export async function lockUnchangedReview(
  tx: Queryable,
  id: string,
  seenRevision: number | null | undefined,
): Promise<ReviewRow> {
  const review = await lockOpenReview(tx, id);
  if ((seenRevision ?? review.revision) === review.revision) return review;
  const [last] = await tx
    .select({ action: actions.action })
    .from(actions)
    .where(and(eq(actions.subjectId, review.id), inArray(actions.action, Object.keys(CHANGES))))
    .orderBy(desc(actions.id))
    .limit(1);
  const change = CHANGES[last?.action as ActionName] ?? `it is at revision ${review.revision}`;
  throw new AppError(
    "conflict",
    `The task of ${review.analysisId} has changed since you loaded it: ${change}. Look at it again before you decide.`,
  );
}

/** The caller holds the analysis's lock. `shared` counts and names the decision of several tasks at once. */
export async function closeReview(
  tx: Queryable,
  actor: Actor,
  review: ReviewRow,
  { verdict, note }: z.output<typeof verdictSchema>,
  shared?: { together: number; decision_id: string },
): Promise<Review> {
  const decided = await updateReview(tx, review, {
    status: "closed",
    verdict,
    note: note || null,
    decidedBy: actor.name,
    decidedAt: STATEMENT_TIME,
  });
  await refreshAnalysisStatus(tx, review.analysisId);
  await recordAction(tx, actor, "review.decided", review, { verdict, note, ...shared });
  await announceVerdict(tx, actor, decided, verdict);
  return toReview(decided);
}
