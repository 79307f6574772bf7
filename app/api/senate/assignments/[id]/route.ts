import { operation, route } from "@/lib/console/http/route";
import { assignmentSchema } from "@/lib/console/policies/assignments/assignment";
import { removeAssignment } from "@/lib/console/policies/assignments/change";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  DELETE: operation(
    { summary: "Remove an assignment", access: ["admin"], reply: assignmentSchema },
    ({ ctx, id }) => removeAssignment(ctx, id),
  ),
});
