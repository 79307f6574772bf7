import { operation, route } from "@/lib/console/http/route";
import { redeliver, redeliverySchema } from "@/lib/console/webhooks/redeliver";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Send one delivery again", access: ["admin"], reply: redeliverySchema },
    ({ ctx, id, params }) => redeliver(ctx, id, String(params.delivery)),
  ),
});
