import { operation, route } from "@/lib/console/http/route";
import { redeliverMissed, redeliveryRequestSchema, redeliverySchema } from "@/lib/console/webhooks/redeliver";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Send again all that a webhook has missed",
      description: "Failed and pending deliveries become due now, under their own ids. Tests are left out.",
      access: ["admin"],
      body: redeliveryRequestSchema,
      reply: redeliverySchema,
    },
    ({ ctx, id, body }) => redeliverMissed(ctx, id, body),
  ),
});
