import { operation, route } from "@/lib/console/http/route";
import { getRollout, rolloutQuerySchema } from "@/lib/console/reviews/rollout/get";
import { rolloutSchema } from "@/lib/console/reviews/rollout/report";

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
