import { z } from "zod";
import { DELIVERY_STATUSES } from "@/db/schema/values";
import { attemptSchema } from "@/db/schema/webhook-message";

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
