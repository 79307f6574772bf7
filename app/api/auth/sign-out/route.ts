import { z } from "zod";
import { signOut } from "@/lib/auth/sign-out";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation({ summary: "End the browser session", access: "public", reply: z.void() }, ({ headers }) =>
    signOut(headers),
  ),
});
