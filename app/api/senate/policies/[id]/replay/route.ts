import { operation, route } from "@/lib/http/route";
import { MAX_POLICY_BODY_BYTES } from "@/lib/policies/policy";
import { replayPolicy, replayRequestSchema } from "@/lib/replay/replay-policy";
import { replayReportSchema } from "@/lib/replay/report";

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
