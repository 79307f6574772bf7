import { z } from "zod";
import { WEBHOOK_FORMATS, WEBHOOK_EVENTS } from "@/db/schema/values";
import { attemptSchema } from "@/db/schema/webhook-message";
import { textSchema } from "@/lib/events/fields";
import { webhookUrlSchema } from "./url";

/** What an admin chooses. */
export const settingsSchema = z.strictObject({
  name: textSchema(100).trim().min(1, "must not be empty"),
  url: webhookUrlSchema,
  format: z.enum(WEBHOOK_FORMATS),
  events: z
    .array(z.enum(WEBHOOK_EVENTS))
    .min(1, "must name at least one event")
    .max(100)
    .overwrite((chosen) => WEBHOOK_EVENTS.filter((event) => chosen.includes(event))),
  enabled: z.boolean(),
  allow_internal: z.boolean(),
});

export const webhookSchema = z.object({
  id: z.guid(),
  name: z.string(),
  /** The scheme, host and port. The rest of a URL is never given back. */
  masked_url: z.string(),
  format: z.enum(WEBHOOK_FORMATS),
  events: z.array(z.enum(WEBHOOK_EVENTS)),
  enabled: z.boolean(),
  allow_internal: z.boolean(),
  /** Until then the replaced secret signs too. */
  old_secret_expires_at: z.iso.datetime().nullable(),
  /** The end of a pause that the receiver asked for. */
  paused_until: z.iso.datetime().nullable(),
  pending_deliveries: z.int(),
  failed_deliveries: z.int(),
  last_attempt: attemptSchema.nullable(),
  created_at: z.iso.datetime(),
});
export type Webhook = z.infer<typeof webhookSchema>;

export const webhookWithSecretSchema = webhookSchema.extend({ secret: z.string() });
export type WebhookWithSecret = z.infer<typeof webhookWithSecretSchema>;
