import { eventGroupsSchema, groupEvents, groupQuerySchema } from "@/lib/audit/group-events";
import { operation, route } from "@/lib/http/route";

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
