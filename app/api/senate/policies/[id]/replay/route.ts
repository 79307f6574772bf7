import { operation, route } from "@/lib/console/http/route";
import { MAX_POLICY_BODY_BYTES } from "@/lib/console/policies/policy";
import { replayPolicy, replayRequestSchema } from "@/lib/console/policies/replay/replay-policy";
import { replayReportSchema } from "@/lib/console/policies/replay/report";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "See what a draft would have done to a policy's stored runs",
      access: ["reviewer"],
      body: replayRequestSchema,
      maxBodyBytes: MAX_POLICY_BODY_BYTES,
      reply: replayReportSchema,
    },
    ({ ctx, id, body, request }) => replayPolicy(ctx, id, body, { signal: request.signal }),
  ),
});
