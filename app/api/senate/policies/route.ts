import { operation, route } from "@/lib/console/http/route";
import { listPolicies, policyListSchema } from "@/lib/console/policies/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List policies and presets", access: ["reader"], reply: policyListSchema },
    ({ ctx }) => listPolicies(ctx),
  ),
});
