import { operation, route } from "@/lib/console/http/route";
import { captureSchema, getRunCapture } from "@/lib/console/runs/capture";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get a run's entry script and output", access: ["reader"], reply: captureSchema },
    ({ ctx, id }) => getRunCapture(ctx, id),
  ),
});
