import { operation, route } from "@/lib/console/http/route";
import { collectorListSchema, listCollectors } from "@/lib/console/runs/list-hosts";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List collectors by host", access: ["admin"], reply: collectorListSchema },
    ({ ctx }) => listCollectors(ctx),
  ),
});
