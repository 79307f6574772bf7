import { operation, route } from "@/lib/console/http/route";
import { previewAssignment, previewRequestSchema } from "@/lib/console/policies/assignments/preview";
import { replayReportSchema } from "@/lib/console/policies/replay/report";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "See what a change of assignment would have done to stored runs",
      access: ["reviewer"],
      body: previewRequestSchema,
      reply: replayReportSchema,
    },
    ({ ctx, body, request }) => previewAssignment(ctx, body, { signal: request.signal }),
  ),
});
