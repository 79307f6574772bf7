import { z } from "zod";
import type { runs } from "@/db/schema";
import { INCOMPLETE_REASONS } from "@/db/schema/values";
import { RUN_MODES, RUN_OUTCOMES, SEVERITIES, type Severity } from "@/lib/events/types";

export const RUN_STATUSES = ["running", "finished"] as const;
export const DEFAULT_QUARANTINE_AT: Severity = "high";

export const runSchema = z.object({
  id: z.guid(),
  analysis_id: z.string(),
  status: z.enum(RUN_STATUSES),
  command: z.array(z.string()),
  host: z.string(),
  mode: z.enum(RUN_MODES),
  labels: z.record(z.string(), z.string()),
  isolation: z.string().nullable(),
  home: z.string().nullable(),
  scratch: z.string().nullable(),
  collector_version: z.string().nullable(),
  policy: z.object({ name: z.string(), hash: z.string() }).nullable(),
  quarantine_at: z.enum(SEVERITIES),
  started_at: z.iso.datetime(),
  finished_at: z.iso.datetime().nullable(),
  exit_code: z.int().nullable(),
  outcome: z.enum(RUN_OUTCOMES).nullable(),
  last_seq: z.int().nullable(),
  event_count: z.int(),
  /** The task that covers this run's violation. */
  review_id: z.guid().nullable(),
  incomplete: z.boolean(),
  incomplete_reason: z.enum(INCOMPLETE_REASONS).nullable(),
  /** The last batch or heartbeat. */
  last_heard_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
export type Run = z.infer<typeof runSchema>;
export type RunRow = typeof runs.$inferSelect;

export function toRun(row: RunRow): Run {
  return {
    id: row.id,
    analysis_id: row.analysisId,
    status: row.finishedAt ? "finished" : "running",
    command: row.command,
    host: row.host,
    mode: row.mode,
    labels: row.labels ?? {},
    isolation: row.isolation,
    home: row.home,
    scratch: row.scratch,
    collector_version: row.collectorVersion,
    policy: row.policyName === null ? null : { name: row.policyName, hash: row.policyHash ?? "" },
    quarantine_at: row.quarantineAt ?? DEFAULT_QUARANTINE_AT,
    started_at: row.startedAt.toISOString(),
    finished_at: row.finishedAt?.toISOString() ?? null,
    exit_code: row.exitCode,
    outcome: row.outcome,
    last_seq: row.lastSeq,
    event_count: row.eventCount,
    review_id: row.reviewId,
    incomplete: row.incomplete !== null,
    incomplete_reason: row.incomplete,
    last_heard_at: row.updatedAt.toISOString(),
    updated_at: (row.markedAt && row.markedAt > row.updatedAt ? row.markedAt : row.updatedAt).toISOString(),
  };
}
