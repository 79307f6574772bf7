import { runtime } from "@/lib/console/base/runtime";
import { operation, route } from "@/lib/console/http/route";
import {
  deliveryPageSchema,
  deliveryQuerySchema,
  listDeliveries,
} from "@/lib/console/webhooks/list-deliveries";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List a webhook's deliveries",
      access: ["admin"],
      query: deliveryQuerySchema,
      reply: deliveryPageSchema,
    },
    ({ ctx, id, query }) => listDeliveries(ctx, id, query, runtime().origin),
  ),
});
