import { z } from "zod";
import { operation, route } from "@/lib/console/http/route";
import { policyJsonSchema } from "@/lib/policy/parse/json-schema";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get the JSON Schema of a policy",
      access: "public",
      reply: z.record(z.string(), z.unknown()),
    },
    async () => policyJsonSchema(),
  ),
});
