import { operation, route } from "@/lib/console/http/route";
import { replayReportSchema } from "@/lib/console/policies/replay/report";
import { getExceptionReplay } from "@/lib/console/reviews/exceptions/replay";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "See what an exception would have done to the stored runs that it covers",
      access: ["reviewer"],
      reply: replayReportSchema,
    },
    ({ ctx, id, request }) => getExceptionReplay(ctx, id, { signal: request.signal }),
  ),
});
