import { operation, route } from "@/lib/console/http/route";
import { replaceSecret, secretRequestSchema } from "@/lib/console/webhooks/replace-secret";
import { webhookWithSecretSchema } from "@/lib/console/webhooks/webhook";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Replace a webhook's signing secret",
      description: "The old secret signs too, for `overlap_hours`.",
      access: ["admin"],
      body: secretRequestSchema,
      reply: webhookWithSecretSchema,
    },
    ({ ctx, id, body }) => replaceSecret(ctx, id, body),
  ),
});
