import type { RunMode, RunOutcome, Severity } from "@/lib/events/types";
import type { PolicyException } from "@/lib/policy/exception";
import type { ObservedEvent, RecordedRun } from "@/lib/policy/recorded/recorded";

export interface ReplayedRun extends RecordedRun {
  id: string;
  analysisId: string;
  host: string;
  mode: RunMode;
  labels?: Record<string, string> | null;
  startedAt: Date;
  finishedAt?: Date | null;
  outcome?: RunOutcome | null;
  isolation?: string | null;
  collectorVersion?: string | null;
  quarantineAt?: Severity | null;
  reviewId?: string | null;
  lastSeq?: number | null;
  eventCount: number;
  /** Those that it ran under. */
  exceptions?: PolicyException[] | null;
}

export type ReplayedEvent = ObservedEvent & { count: number };
