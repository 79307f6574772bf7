import { operation, route } from "@/lib/console/http/route";
import { analysisSchema } from "@/lib/console/records/analysis";
import { getAnalysis } from "@/lib/console/runs/analyses/get";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get the status of an analysis", access: ["reader", "collector"], reply: analysisSchema },
    ({ ctx, id }) => getAnalysis(ctx, id),
  ),
});
