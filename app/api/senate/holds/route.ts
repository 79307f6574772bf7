import { operation, route } from "@/lib/console/http/route";
import { holdsQuerySchema, holdsSchema, listHolds } from "@/lib/console/runs/analyses/holds";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get the console's identity, and the analyses that may not run",
      description: "Collectors keep this list for when the console is down.",
      access: ["reader", "collector"],
      query: holdsQuerySchema,
      reply: holdsSchema,
    },
    ({ ctx, query }) => listHolds(ctx, query),
  ),
});
