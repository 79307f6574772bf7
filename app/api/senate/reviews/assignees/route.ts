import { z } from "zod";
import { assignableUserSchema, listAssignableUsers } from "@/lib/console/access/users/list-assignable";
import { operation, route } from "@/lib/console/http/route";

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
