import { operation, route } from "@/lib/console/http/route";
import {
  previewQuerySchema,
  previewRetention,
  previewSchema,
} from "@/lib/console/operations/retention/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Count what a retention period would remove now",
      access: ["admin"],
      query: previewQuerySchema,
      reply: previewSchema,
    },
    ({ ctx, query }) => previewRetention(ctx, query.days),
  ),
});
