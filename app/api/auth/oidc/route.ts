import { z } from "zod";
import { returnPath } from "@/components/paths";
import { startOidcSignIn } from "@/lib/console/access/auth/oidc";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Send the browser to the OIDC provider",
      access: "public",
      query: z.object({ next: z.string().max(2000).optional() }),
      reply: z.instanceof(Response),
      redirects: true,
    },
    ({ headers, query }) => startOidcSignIn(headers, returnPath(query.next)),
  ),
});
