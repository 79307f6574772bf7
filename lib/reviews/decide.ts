import { sql } from "drizzle-orm";
import { z } from "zod";
import { recordAction } from "@/lib/actions/record";
import { refreshAnalysisStatus } from "@/lib/analyses/refresh-status";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { AppError, parse } from "@/lib/errors";
import { textSchema } from "@/lib/events/fields";
import { toReview, VERDICTS, type Review } from "./review";
import { lockReview, updateReview } from "./rows";

export const decisionSchema = z.object({ verdict: z.enum(VERDICTS), note: textSchema(10_000).nullish() });
export type Decision = z.input<typeof decisionSchema>;

export async function decideReview(ctx: Context, id: string, decision: Decision): Promise<Review> {
  requireRole(ctx.actor, "reviewer");
  const { verdict, note } = parse(decisionSchema, decision);
  return ctx.db.transaction(async (tx) => {
    const review = await lockReview(tx, id);
    if (review.status === "closed") {
      throw new AppError("conflict", `${review.decidedBy} has already decided this task: ${review.verdict}.`);
    }
    const decided = await updateReview(tx, review, {
      status: "closed",
      verdict,
      note: note || null,
      decidedBy: ctx.actor.name,
      decidedAt: sql`clock_timestamp()`,
    });
    await refreshAnalysisStatus(tx, review.analysisId);
    await recordAction(tx, ctx.actor, "review.decided", review, { verdict, note });
    return toReview(decided);
  });
}
