import { operation, route } from "@/lib/console/http/route";
import { getRetention, retentionSchema, setRetention } from "@/lib/console/operations/retention/settings";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get how long runs are kept", access: ["admin"], reply: retentionSchema },
    ({ ctx }) => getRetention(ctx),
  ),
  PUT: operation(
    {
      summary: "Set how long runs are kept",
      access: ["admin"],
      body: retentionSchema,
      reply: retentionSchema,
    },
    ({ ctx, body }) => setRetention(ctx, body),
  ),
});
