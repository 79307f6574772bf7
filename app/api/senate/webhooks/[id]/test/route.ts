import { runtime } from "@/lib/console/base/runtime";
import { operation, route } from "@/lib/console/http/route";
import { deliverySchema } from "@/lib/console/webhooks/delivery";
import { sendTest } from "@/lib/console/webhooks/send-test";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Send a test to a webhook",
      description: "Waits for one attempt. The reply is 200 even if that fails, so read its `status`.",
      access: ["admin"],
      reply: deliverySchema,
    },
    ({ ctx, id }) => sendTest(ctx, id, runtime().webhookOutlet),
  ),
});
