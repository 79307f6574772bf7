import { z } from "zod";
import { signIn, signInSchema } from "@/lib/console/access/auth/sign-in";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    { summary: "Start a browser session", access: "public", body: signInSchema, reply: z.void() },
    ({ headers, body }) => signIn(headers, body),
  ),
});
