// The values that text and JSON columns hold.

export const ROLES = ["admin", "reviewer", "reader", "collector"] as const;
export type Role = (typeof ROLES)[number];

/**
 * `gap`: places in `seq` are empty. `silent`: it has not finished, and its collector has stopped reporting.
 * `cut_short`: its collector died.
 */
export const INCOMPLETE_REASONS = ["gap", "silent", "cut_short"] as const;
export type IncompleteReason = (typeof INCOMPLETE_REASONS)[number];

export const REVIEW_STATUSES = ["open", "closed"] as const;
export type ReviewStatus = (typeof REVIEW_STATUSES)[number];

/** `confirmed` rejects the analysis. The others release it. */
export const VERDICTS = ["confirmed", "benign", "false_positive"] as const;
export type Verdict = (typeof VERDICTS)[number];

export const WEBHOOK_EVENTS = [
  "analysis.quarantined",
  "review.decided",
  "exception.approved",
  "run.incomplete",
  "approval.requested",
] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

export const WEBHOOK_FORMATS = ["standard", "slack"] as const;
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number];

export const DELIVERY_STATUSES = ["pending", "delivered", "failed"] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** `rejected` is any status but 2xx. `refused` is an internal address, which was not dialled. */
export const ATTEMPT_RESULTS = ["delivered", "rejected", "unreachable", "timeout", "refused"] as const;

export const SCOPES = ["analysis", "policy"] as const;
export type ExceptionScope = (typeof SCOPES)[number];
