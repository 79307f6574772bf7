import { randomUUID } from "node:crypto";
import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { analyses, reviews, runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { toReview, type Review } from "@/lib/console/records/review";
import { readReview } from "@/lib/console/records/review-rows";
import { announceQuarantine } from "@/lib/console/webhooks/announce";
import { analysisIdSchema, textSchema } from "@/lib/events/fields";
import { SEVERITIES } from "@/lib/events/types";
import { refreshAnalysisStatus } from "./refresh-status";

export const quarantineSchema = z.object({
  reason: textSchema(2000).trim().min(1, "must not be empty"),
  severity: z.enum(SEVERITIES).default("high"),
});
type QuarantineRequest = z.input<typeof quarantineSchema>;

/** Opens a task with no violation behind it. Running jobs stop when the reply to their next batch has the status. */
export async function quarantineAnalysis(
  ctx: Context,
  analysisId: string,
  request: QuarantineRequest,
): Promise<Review> {
  requireRole(ctx.actor, "reviewer");
  const { reason, severity } = parse(quarantineSchema, request);
  const unknown = new AppError("not_found", "No run of this analysis has been recorded.");
  if (!analysisIdSchema.safeParse(analysisId).success) throw unknown;

  return ctx.db.transaction(async (tx) => {
    const [analysis] = await tx
      .select({ status: analyses.status })
      .from(analyses)
      .where(eq(analyses.id, analysisId))
      .for("no key update");
    const [latest] = await tx
      .select({ id: runs.id })
      .from(runs)
      .where(eq(runs.analysisId, analysisId))
      .orderBy(desc(runs.startedAt), desc(runs.id))
      .limit(1);
    if (!analysis || !latest) throw unknown;
    if (analysis.status !== "active") {
      throw new AppError("conflict", `This analysis is already ${analysis.status}.`);
    }

    const review = { id: randomUUID(), analysisId };
    await tx.insert(reviews).values({ ...review, runId: latest.id, severity, reason });
    await refreshAnalysisStatus(tx, analysisId);
    await recordAction(tx, ctx.actor, "review.quarantined", review, { note: reason });
    await announceQuarantine(tx, ctx.actor, review.id, "manual");
    return toReview(await readReview(tx, review.id));
  });
}
