import type { WebhookEvent, WebhookFormat } from "@/db/schema/values";

export const EVENT_LABELS: Record<WebhookEvent, string> = {
  "analysis.quarantined": "Quarantines",
  "review.decided": "Verdicts",
  "exception.approved": "Approved exceptions",
  "run.incomplete": "Incomplete runs",
  "approval.requested": "Requests for approval",
};
export const ALL_EVENTS = Object.keys(EVENT_LABELS) as WebhookEvent[];

export const FORMAT_LABELS: Record<WebhookFormat, string> = {
  standard: "Signed JSON",
  slack: "Slack message",
};

export function describeEvents(events: WebhookEvent[]): string {
  return events.length === ALL_EVENTS.length ? "All" : events.map((event) => EVENT_LABELS[event]).join(", ");
}
