import { overviewSchema, readOverview } from "@/lib/audit/overview";
import { eventFiltersSchema } from "@/lib/events/filters";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Count attempts by time and by facet",
      access: ["reader"],
      query: eventFiltersSchema,
      reply: overviewSchema,
    },
    ({ ctx, query }) => readOverview(ctx, query),
  ),
});
