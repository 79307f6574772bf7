import { operation, route } from "@/lib/http/route";
import { listPolicies, policyListSchema } from "@/lib/policies/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List policies and presets", access: ["reader"], reply: policyListSchema },
    ({ ctx }) => listPolicies(ctx),
  ),
});
