import { overviewSchema, readOverview } from "@/lib/console/events/overview";
import { operation, route } from "@/lib/console/http/route";
import { eventFiltersSchema } from "@/lib/events/filters";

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
