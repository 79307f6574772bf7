import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { actions } from "@/db/schema";
import { VERDICTS } from "@/db/schema/values";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { allowanceSchema } from "../records/exception";
import { readReview } from "../records/review-rows";

const detailSchema = z.object({
  /** A comment, a verdict's note, or the reason for a quarantine. */
  note: z.string().nullish(),
  verdict: z.enum(VERDICTS).optional(),
  /** How many tasks got this verdict at once. */
  together: z.int().optional(),
  exception: allowanceSchema.extend({ id: z.guid() }).optional(),
  assignee: z.string().optional(),
  run_id: z.guid().optional(),
  seq: z.int().optional(),
  /** The revision that this entry gave the task. */
  revision: z.int().optional(),
});

const historyEntrySchema = detailSchema.extend({
  id: z.int(),
  action: z.string(),
  /** The name of the user or token at the time. */
  actor: z.string(),
  created_at: z.iso.datetime(),
});
export type HistoryEntry = z.infer<typeof historyEntrySchema>;

export const historySchema = z.object({ history: z.array(historyEntrySchema) });

/** Oldest first. */
export async function getReviewHistory(ctx: Context, id: string): Promise<{ history: HistoryEntry[] }> {
  requireRole(ctx.actor, "reader");
  const review = await readReview(ctx.db, id);
  const rows = await ctx.db
    .select()
    .from(actions)
    .where(and(eq(actions.analysisId, review.analysisId), eq(actions.subjectId, review.id)))
    .orderBy(actions.id);
  const history = rows.map((row) => ({
    id: row.id,
    action: row.action,
    actor: row.actorName,
    created_at: row.createdAt.toISOString(),
    ...detailSchema.parse(row.detail ?? {}),
  }));
  return { history };
}
