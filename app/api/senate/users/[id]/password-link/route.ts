import { issuePasswordLink } from "@/lib/console/access/users/issue-link";
import { passwordLinkSchema } from "@/lib/console/access/users/password-link";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Make a one-time link that sets a user's password",
      access: ["admin"],
      reply: passwordLinkSchema,
    },
    ({ ctx, id }) => issuePasswordLink(ctx, id),
  ),
});
