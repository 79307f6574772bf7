import { summarise, summarySchema } from "@/lib/console/events/summarise";
import { operation, route } from "@/lib/console/http/route";
import { eventFiltersSchema } from "@/lib/events/filters";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Count attempts", access: ["reader"], query: eventFiltersSchema, reply: summarySchema },
    ({ ctx, query }) => summarise(ctx, query),
  ),
});
