import { z } from "zod";
import { operation, route } from "@/lib/console/http/route";
import { assignableUserSchema, listAssignableUsers } from "@/lib/console/access/users/list-assignable";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List who can be given a review task",
      access: ["reader"],
      reply: z.object({ assignees: z.array(assignableUserSchema) }),
    },
    async ({ ctx }) => ({ assignees: await listAssignableUsers(ctx) }),
  ),
});
