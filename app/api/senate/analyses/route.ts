import { operation, route } from "@/lib/console/http/route";
import { analysisPageSchema, analysisQuerySchema, listAnalyses } from "@/lib/console/runs/analyses/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List analyses", access: ["reader"], query: analysisQuerySchema, reply: analysisPageSchema },
    ({ ctx, query }) => listAnalyses(ctx, query),
  ),
});
