import { createToken, newTokenSchema, tokenRequestSchema } from "@/lib/tokens/create";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Create an API token", access: ["admin"], body: tokenRequestSchema, reply: newTokenSchema },
    ({ ctx, body }) => createToken(ctx, body),
  ),
});
