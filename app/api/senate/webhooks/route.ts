import { operation, route } from "@/lib/http/route";
import { createWebhook, newWebhookSchema } from "@/lib/webhooks/create";
import { listWebhooks, webhookListSchema } from "@/lib/webhooks/list";
import { webhookWithSecretSchema } from "@/lib/webhooks/webhook";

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
