import { getRun, runDetailSchema } from "@/lib/runs/get";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a run with its policy and resource figures", access: ["reader"], reply: runDetailSchema },
    ({ ctx, id }) => getRun(ctx, id),
  ),
});
