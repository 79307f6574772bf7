import { collectorListSchema, listCollectors } from "@/lib/hosts/list";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List collectors by host", access: ["admin"], reply: collectorListSchema },
    ({ ctx }) => listCollectors(ctx),
  ),
});
