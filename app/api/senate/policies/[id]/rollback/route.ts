import { operation, route } from "@/lib/console/http/route";
import { policyVersionSchema } from "@/lib/console/policies/policy";
import { rollbackSchema, rollBackPolicy } from "@/lib/console/policies/roll-back";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Save an earlier version's text as a new version",
      access: ["admin"],
      body: rollbackSchema,
      reply: policyVersionSchema,
    },
    ({ ctx, id, body }) => rollBackPolicy(ctx, id, body),
  ),
});
