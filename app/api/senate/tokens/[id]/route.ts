import { operation, route } from "@/lib/console/http/route";
import { revokeToken } from "@/lib/console/access/tokens/revoke";
import { tokenSchema } from "@/lib/console/access/tokens/token";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  DELETE: operation(
    { summary: "Revoke an API token", access: ["admin"], reply: tokenSchema },
    ({ ctx, id }) => revokeToken(ctx, id),
  ),
});
