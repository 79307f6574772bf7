import { operation, route } from "@/lib/http/route";
import { revokeToken } from "@/lib/tokens/revoke";
import { tokenSchema } from "@/lib/tokens/token";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  DELETE: operation(
    { summary: "Revoke an API token", access: ["admin"], reply: tokenSchema },
    ({ ctx, id }) => revokeToken(ctx, id),
  ),
});
