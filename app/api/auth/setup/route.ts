import { z } from "zod";
import { setUpFirstAdmin, setUpSchema } from "@/lib/auth/set-up";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Create the first admin with the set-up link's token",
      access: "public",
      body: setUpSchema,
      reply: z.void(),
    },
    ({ headers, body }) => setUpFirstAdmin(headers, body),
  ),
});
