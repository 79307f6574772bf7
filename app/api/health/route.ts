import { operation, route } from "@/lib/console/http/route";
import { checkHealth, healthSchema } from "@/lib/console/operations/health";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Check that the console and its database answer",
      access: "public",
      unmetered: true,
      reply: healthSchema,
    },
    checkHealth,
  ),
});
