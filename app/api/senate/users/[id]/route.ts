import { changeUser, userChangeSchema } from "@/lib/console/access/users/change";
import { userSchema } from "@/lib/console/access/users/user";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  PATCH: operation(
    {
      summary: "Change a user's role, or disable or enable them",
      access: ["admin"],
      body: userChangeSchema,
      reply: userSchema,
    },
    ({ ctx, id, body }) => changeUser(ctx, id, body),
  ),
});
