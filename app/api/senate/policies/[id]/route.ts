import { operation, route } from "@/lib/console/http/route";
import { getPolicy, policyQuerySchema } from "@/lib/console/policies/get";
import { MAX_POLICY_BODY_BYTES, policyVersionSchema } from "@/lib/console/policies/policy";
import { savePolicy, saveRequestSchema } from "@/lib/console/policies/save";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get a policy's current version",
      access: ["reader", "collector"],
      query: policyQuerySchema,
      reply: policyVersionSchema,
    },
    ({ ctx, id, query }) => getPolicy(ctx, id, query),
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
