import { z } from "zod";
import { signOut } from "@/lib/console/access/auth/sign-out";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation({ summary: "End the browser session", access: "public", reply: z.void() }, ({ headers }) =>
    signOut(headers),
  ),
});
