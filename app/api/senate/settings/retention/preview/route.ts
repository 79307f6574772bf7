import { operation, route } from "@/lib/http/route";
import { previewQuerySchema, previewRetention, previewSchema } from "@/lib/retention/preview";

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
