import { operation, route } from "@/lib/console/http/route";
import { listRuns, runPageSchema, runQuerySchema } from "@/lib/console/runs/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List runs", access: ["reader"], query: runQuerySchema, reply: runPageSchema },
    ({ ctx, query }) => listRuns(ctx, query),
  ),
});
