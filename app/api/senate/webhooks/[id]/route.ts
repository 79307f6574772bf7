import { operation, route } from "@/lib/console/http/route";
import { changeWebhook, webhookChangeSchema } from "@/lib/console/webhooks/change";
import { getWebhook } from "@/lib/console/webhooks/get";
import { removeWebhook } from "@/lib/console/webhooks/remove";
import { webhookSchema } from "@/lib/console/webhooks/webhook";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "Get a webhook", access: ["admin"], reply: webhookSchema }, ({ ctx, id }) =>
    getWebhook(ctx, id),
  ),
  PATCH: operation(
    {
      summary: "Change, disable or enable a webhook",
      access: ["admin"],
      body: webhookChangeSchema,
      reply: webhookSchema,
    },
    ({ ctx, id, body }) => changeWebhook(ctx, id, body),
  ),
  DELETE: operation(
    { summary: "Remove a webhook and its deliveries", access: ["admin"], reply: webhookSchema },
    ({ ctx, id }) => removeWebhook(ctx, id),
  ),
});
