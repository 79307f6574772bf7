import { z } from "zod";
import { setPassword, setPasswordSchema } from "@/lib/console/access/auth/set-password";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Choose a password with the token of an invitation or a reset link",
      access: "public",
      body: setPasswordSchema,
      reply: z.void(),
    },
    ({ headers, body }) => setPassword(headers, body),
  ),
});
