// What the webhook queue stores as JSON.
import { z } from "zod";
import type { StoredEvent } from "@/lib/events/stored";
import type { AnalysisStatus, Severity, RunMode } from "@/lib/events/types";
import type { AskKind } from "@/lib/policy/document";
import type { PolicyException } from "@/lib/policy/exception";
import {
  ATTEMPT_RESULTS,
  type ExceptionScope,
  type IncompleteReason,
  type ReviewStatus,
  type Verdict,
  type WebhookEvent,
} from "./values";

export const attemptSchema = z.object({
  at: z.iso.datetime(),
  duration_ms: z.int(),
  result: z.enum(ATTEMPT_RESULTS),
  /** The HTTP status, if there was an answer. */
  status: z.int().nullable(),
  /** Why it failed, as a sentence. */
  error: z.string().nullable(),
  /** The start of the answer's body. */
  reply: z.string().nullable(),
});
export type Attempt = z.infer<typeof attemptSchema>;

export type QuarantineTrigger = "violation" | "manual" | "reopened";

export interface RunSummary {
  id: string;
  host: string;
  mode: RunMode;
  command: string;
  labels: Record<string, string>;
}

export interface MessageData {
  /** One line for people. */
  summary: string;
  analysis?: { id: string; status: AnalysisStatus };
  trigger?: QuarantineTrigger;
  /** The name of the user or token that acted. */
  actor?: string;
  review?: {
    id: string;
    revision: number;
    status: ReviewStatus;
    verdict: Verdict | null;
    note: string | null;
    reason: string | null;
    severity: Severity;
    cause: Omit<StoredEvent, "raw_detail"> | null;
  };
  exception?: PolicyException & {
    review_id: string | null;
    scope: ExceptionScope;
    policy: string;
    reason: string | null;
    proposed_by: string;
    note: string | null;
  };
  approval?: { id: string; kind: AskKind; targets: string[]; program: string | null; expires_at: string };
  run?: RunSummary;
  reason?: IncompleteReason;
  missing_events?: number;
}

/** What happened, as the queue holds it. The console's address and the webhook's format are applied when it is sent. */
export interface Message {
  type: WebhookEvent | "webhook.test";
  timestamp: string;
  /** The path of the page that shows it. */
  page: string;
  data: MessageData;
}
