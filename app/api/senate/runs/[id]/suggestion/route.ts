import { operation, route } from "@/lib/console/http/route";
import { suggestPolicy } from "@/lib/console/policies/suggest";
import { suggestionQuerySchema, suggestionSchema } from "@/lib/console/policies/suggestion";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Suggest the least policy for a run",
      access: ["reader"],
      query: suggestionQuerySchema,
      reply: suggestionSchema,
    },
    ({ ctx, id, query }) => suggestPolicy(ctx, { runId: id }, query),
  ),
});
