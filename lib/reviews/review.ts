import { z } from "zod";
import type { reviews } from "@/db/schema";
import { storedEventSchema } from "@/lib/events/stored";
import { SEVERITIES } from "@/lib/events/types";

export const REVIEW_STATUSES = ["open", "closed"] as const;
export type ReviewStatus = (typeof REVIEW_STATUSES)[number];

/** `confirmed` rejects the analysis. The others release it. */
export const VERDICTS = ["confirmed", "benign", "false_positive"] as const;
export type Verdict = (typeof VERDICTS)[number];

export const reviewSchema = z.object({
  id: z.guid(),
  analysis_id: z.string(),
  run_id: z.guid(),
  severity: z.enum(SEVERITIES),
  /** The worst event that the task covers. */
  cause: storedEventSchema,
  status: z.enum(REVIEW_STATUSES),
  verdict: z.enum(VERDICTS).nullable(),
  note: z.string().nullable(),
  /** The name of the user or token. */
  decided_by: z.string().nullable(),
  decided_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
export type Review = z.infer<typeof reviewSchema>;
export type ReviewRow = typeof reviews.$inferSelect;

export function toReview(row: ReviewRow): Review {
  return {
    id: row.id,
    analysis_id: row.analysisId,
    run_id: row.runId,
    severity: row.severity,
    cause: row.cause,
    status: row.status,
    verdict: row.verdict,
    note: row.note,
    decided_by: row.decidedBy,
    decided_at: row.decidedAt?.toISOString() ?? null,
    created_at: row.createdAt.toISOString(),
    updated_at: row.updatedAt.toISOString(),
  };
}
