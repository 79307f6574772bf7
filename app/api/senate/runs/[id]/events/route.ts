import { operation, route } from "@/lib/console/http/route";
import { excerptQuerySchema, excerptSchema, getRunExcerpt } from "@/lib/console/runs/excerpt";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List a run's events in order",
      access: ["reader"],
      query: excerptQuerySchema,
      reply: excerptSchema,
    },
    ({ ctx, id, query }) => getRunExcerpt(ctx, id, query),
  ),
});
