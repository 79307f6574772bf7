import { operation, route } from "@/lib/console/http/route";
import { createWebhook, newWebhookSchema } from "@/lib/console/webhooks/create";
import { listWebhooks, webhookListSchema } from "@/lib/console/webhooks/list";
import { webhookWithSecretSchema } from "@/lib/console/webhooks/webhook";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "List webhooks", access: ["admin"], reply: webhookListSchema }, ({ ctx }) =>
    listWebhooks(ctx),
  ),
  POST: operation(
    {
      summary: "Add a webhook",
      description: "The signing secret is in this reply only.",
      access: ["admin"],
      body: newWebhookSchema,
      reply: webhookWithSecretSchema,
    },
    ({ ctx, body }) => createWebhook(ctx, body),
  ),
});
