import { summarise, summarySchema } from "@/lib/console/events/summarise";
import { summaryQuerySchema } from "@/lib/events/filters";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Count attempts", access: ["reader"], query: summaryQuerySchema, reply: summarySchema },
    ({ ctx, query }) => summarise(ctx, query),
  ),
});
