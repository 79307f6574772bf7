import { invitationSchema, inviteUser } from "@/lib/console/access/users/invite";
import { listUsers, userListSchema } from "@/lib/console/access/users/list";
import { passwordLinkSchema } from "@/lib/console/access/users/password-link";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "List users", access: ["admin"], reply: userListSchema }, ({ ctx }) =>
    listUsers(ctx),
  ),
  POST: operation(
    { summary: "Invite a user", access: ["admin"], body: invitationSchema, reply: passwordLinkSchema },
    ({ ctx, body }) => inviteUser(ctx, body),
  ),
});
