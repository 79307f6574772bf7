import { operation, route } from "@/lib/http/route";
import { getRollout, rolloutQuerySchema } from "@/lib/rollout/get";
import { rolloutSchema } from "@/lib/rollout/report";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Group the dry runs that would have been quarantined",
      access: ["reader"],
      query: rolloutQuerySchema,
      reply: rolloutSchema,
    },
    ({ ctx, query }) => getRollout(ctx, query),
  ),
});
