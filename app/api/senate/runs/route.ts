import { listRuns, runPageSchema, runQuerySchema } from "@/lib/runs/list";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List runs", access: ["reader"], query: runQuerySchema, reply: runPageSchema },
    ({ ctx, query }) => listRuns(ctx, query),
  ),
});
