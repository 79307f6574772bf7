import type { AnalysisStatus, RunMode, Severity } from "@/lib/events/types";
import type { StoredEvent } from "@/lib/events/stored";
import type { Exception } from "@/lib/console/records/exception";
import type { Review } from "@/lib/console/records/review";
import type { IncompleteReason } from "@/lib/console/records/run";
import type { WebhookEvent } from "./webhook";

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
  review?: Pick<Review, "id" | "revision" | "status" | "verdict" | "note" | "reason"> & {
    severity: Severity;
    cause: Omit<StoredEvent, "raw_detail"> | null;
  };
  exception?: Pick<
    Exception,
    "id" | "review_id" | "kind" | "target" | "scope" | "policy" | "reason" | "expires_at" | "proposed_by"
  > & { note: string | null };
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
