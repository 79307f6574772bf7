import { z } from "zod";
import { setUpFirstAdmin, setUpSchema } from "@/lib/console/access/auth/set-up";
import { operation, route } from "@/lib/console/http/route";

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
