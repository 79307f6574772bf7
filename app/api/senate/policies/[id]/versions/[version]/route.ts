import { operation, route } from "@/lib/console/http/route";
import { getVersion } from "@/lib/console/policies/get-version";
import { policyVersionSchema } from "@/lib/console/policies/policy";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "Get one version of a policy", access: ["reader"], reply: policyVersionSchema },
    ({ ctx, id, params }) => getVersion(ctx, id, String(params.version)),
  ),
});
