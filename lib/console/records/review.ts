import { z } from "zod";
import type { reviews } from "@/db/schema";
import { REVIEW_STATUSES, VERDICTS } from "@/db/schema/values";
import { storedEventSchema } from "@/lib/events/stored";
import { SEVERITIES } from "@/lib/events/types";

export const reviewSchema = z.object({
  id: z.guid(),
  analysis_id: z.string(),
  run_id: z.guid(),
  severity: z.enum(SEVERITIES),
  /** The worst violation that the task covers. A manual quarantine may have none. */
  cause: storedEventSchema.nullable(),
  /** Why a person quarantined the analysis. */
  reason: z.string().nullable(),
  /** Equal for tasks that can be decided together. */
  group: z.string(),
  /** Rises whenever there is something new to judge. */
  revision: z.int(),
  assignee: z.object({ id: z.string(), name: z.string() }).nullable(),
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

/** A task that holds more than one cause stands alone, or a shared verdict would release the others unseen. */
export function groupOf({ id, causeKey, mixed }: Pick<ReviewRow, "id" | "causeKey" | "mixed">): string {
  return mixed || causeKey === null ? id : causeKey;
}

export function toReview(row: ReviewRow): Review {
  return {
    id: row.id,
    analysis_id: row.analysisId,
    run_id: row.runId,
    severity: row.severity,
    cause: row.cause,
    reason: row.reason,
    group: groupOf(row),
    revision: row.revision,
    assignee: row.assigneeId === null ? null : { id: row.assigneeId, name: row.assigneeName ?? "" },
    status: row.status,
    verdict: row.verdict,
    note: row.note,
    decided_by: row.decidedBy,
    decided_at: row.decidedAt?.toISOString() ?? null,
    created_at: row.createdAt.toISOString(),
    updated_at: row.updatedAt.toISOString(),
  };
}
