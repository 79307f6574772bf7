import { operation, route } from "@/lib/console/http/route";
import {
  activeExceptionsSchema,
  activeQuerySchema,
  getActiveExceptions,
} from "@/lib/console/records/active-exceptions";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List the exceptions that a run would be under",
      access: ["collector", "reader"],
      query: activeQuerySchema,
      reply: activeExceptionsSchema,
    },
    ({ ctx, query }) => getActiveExceptions(ctx, query),
  ),
});
