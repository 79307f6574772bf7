import { analysisPageSchema, analysisQuerySchema, listAnalyses } from "@/lib/analyses/list";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List analyses", access: ["reader"], query: analysisQuerySchema, reply: analysisPageSchema },
    ({ ctx, query }) => listAnalyses(ctx, query),
  ),
});
