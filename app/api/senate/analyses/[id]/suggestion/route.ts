import { operation, route } from "@/lib/http/route";
import { suggestPolicy } from "@/lib/learning/suggest";
import { suggestionSchema } from "@/lib/learning/suggestion";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Suggest the least policy for an analysis's newest runs",
      access: ["reader"],
      reply: suggestionSchema,
    },
    ({ ctx, id }) => suggestPolicy(ctx, { analysisId: id }),
  ),
});
