import { and, eq, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { analyses, reviews } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import type { AnalysisStatus } from "@/lib/events/types";
import { renewHoldsVersion } from "./holds";

/**
 * Derives an analysis's status from all of its tasks, so that releasing one task never overrides
 * a confirmation on another. The caller holds the analysis's lock.
 */
export async function refreshAnalysisStatus(tx: Queryable, analysisId: string): Promise<AnalysisStatus> {
  const holding = await tx
    .select({ verdict: reviews.verdict })
    .from(reviews)
    .where(and(eq(reviews.analysisId, analysisId), sql`(status = 'open' or verdict = 'confirmed')`));
  let status: AnalysisStatus = holding.length > 0 ? "quarantined" : "active";
  if (holding.some((review) => review.verdict === "confirmed")) status = "rejected";
  await tx.update(analyses).set({ status, updatedAt: STATEMENT_TIME }).where(eq(analyses.id, analysisId));
  await renewHoldsVersion(tx);
  return status;
}
