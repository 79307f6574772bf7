import { operation, route } from "@/lib/console/http/route";
import { getRun, runDetailSchema } from "@/lib/console/runs/get";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a run with its policy and resource figures", access: ["reader"], reply: runDetailSchema },
    ({ ctx, id }) => getRun(ctx, id),
  ),
});
