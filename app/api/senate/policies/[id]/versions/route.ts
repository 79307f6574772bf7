import { operation, route } from "@/lib/console/http/route";
import { listVersions, versionListSchema, versionQuerySchema } from "@/lib/console/policies/list-versions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List a policy's versions",
      access: ["reader"],
      query: versionQuerySchema,
      reply: versionListSchema,
    },
    ({ ctx, id, query }) => listVersions(ctx, id, query),
  ),
});
