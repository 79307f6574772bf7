import { z } from "zod";

export const DELIVERY_STATUSES = ["pending", "delivered", "failed"] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** `rejected` is any status but 2xx. `refused` is an internal address, which was not dialled. */
export const ATTEMPT_RESULTS = ["delivered", "rejected", "unreachable", "timeout", "refused"] as const;
export type AttemptResult = (typeof ATTEMPT_RESULTS)[number];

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

export const deliverySchema = z.object({
  /** The `webhook-id` header of every attempt. */
  id: z.guid(),
  type: z.string(),
  summary: z.string(),
  status: z.enum(DELIVERY_STATUSES),
  /** In the webhook's present format. */
  body: z.string(),
  /** The latest, oldest first. */
  attempts: z.array(attemptSchema),
  /** Null unless it is pending and the webhook is enabled. */
  next_attempt_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
});
export type Delivery = z.infer<typeof deliverySchema>;
