import { checkHealth, healthSchema } from "@/lib/health";
import { operation, route } from "@/lib/http/route";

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
