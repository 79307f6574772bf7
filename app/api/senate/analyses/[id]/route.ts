import { analysisSchema } from "@/lib/analyses/analysis";
import { getAnalysis } from "@/lib/analyses/get";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get the status of an analysis", access: ["reader", "collector"], reply: analysisSchema },
    ({ ctx, id }) => getAnalysis(ctx, id),
  ),
});
