import { z } from "zod";
import { finishOidcSignIn } from "@/lib/console/access/auth/oidc";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Take the OIDC provider's answer",
      access: "public",
      reply: z.instanceof(Response),
      redirects: true,
    },
    ({ request }) => finishOidcSignIn(request),
  ),
});
