import { summarise, summarySchema } from "@/lib/console/events/summarise";
import { operation, route } from "@/lib/console/http/route";
import { summaryQuerySchema } from "@/lib/events/filters";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Count attempts", access: ["reader"], query: summaryQuerySchema, reply: summarySchema },
    ({ ctx, query }) => summarise(ctx, query),
  ),
});
