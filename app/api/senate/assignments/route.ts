import { operation, route } from "@/lib/console/http/route";
import { assignmentSchema } from "@/lib/console/policies/assignments/assignment";
import { assignPolicy, assignRequestSchema } from "@/lib/console/policies/assignments/change";
import { assignmentListSchema, listAssignments } from "@/lib/console/policies/assignments/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List the assignments of policies", access: ["reader"], reply: assignmentListSchema },
    ({ ctx }) => listAssignments(ctx),
  ),
  POST: operation(
    {
      summary: "Assign a policy to a label or a host",
      access: ["admin"],
      body: assignRequestSchema,
      reply: assignmentSchema,
    },
    ({ ctx, body }) => assignPolicy(ctx, body),
  ),
});
