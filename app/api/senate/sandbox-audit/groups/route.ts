import { eventGroupsSchema, groupEvents, groupQuerySchema } from "@/lib/console/events/group-events";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Group events by target or rule",
      access: ["reader"],
      query: groupQuerySchema,
      reply: eventGroupsSchema,
    },
    ({ ctx, query }) => groupEvents(ctx, query),
  ),
});
