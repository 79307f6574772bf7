import { revokeToken } from "@/lib/console/access/tokens/revoke";
import { tokenSchema } from "@/lib/console/access/tokens/token";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  DELETE: operation(
    { summary: "Revoke an API token", access: ["admin"], reply: tokenSchema },
    ({ ctx, id }) => revokeToken(ctx, id),
  ),
});
