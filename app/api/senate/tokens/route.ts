import { createToken, newTokenSchema, tokenRequestSchema } from "@/lib/console/access/tokens/create";
import { listTokens, tokenListSchema } from "@/lib/console/access/tokens/list";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation({ summary: "List API tokens", access: ["admin"], reply: tokenListSchema }, ({ ctx }) =>
    listTokens(ctx),
  ),
  POST: operation(
    { summary: "Create an API token", access: ["admin"], body: tokenRequestSchema, reply: newTokenSchema },
    ({ ctx, body }) => createToken(ctx, body),
  ),
});
