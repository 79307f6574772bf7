import { operation, route } from "@/lib/http/route";
import { getPolicy } from "@/lib/policies/get";
import { MAX_POLICY_BODY_BYTES, policyVersionSchema } from "@/lib/policies/policy";
import { savePolicy, saveRequestSchema } from "@/lib/policies/save";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get a policy's current version",
      access: ["reader", "collector"],
      reply: policyVersionSchema,
    },
    ({ ctx, id }) => getPolicy(ctx, id),
  ),
  PUT: operation(
    {
      summary: "Save a new version of a policy",
      access: ["admin"],
      body: saveRequestSchema,
      maxBodyBytes: MAX_POLICY_BODY_BYTES,
      reply: policyVersionSchema,
    },
    ({ ctx, id, body }) => savePolicy(ctx, id, body),
  ),
});
