import { z } from "zod";
import { operation, route } from "@/lib/console/http/route";
import { apiDocument } from "../document";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get this API's OpenAPI document",
      access: "public",
      reply: z.record(z.string(), z.unknown()),
    },
    async () => ({ ...(await apiDocument()) }),
  ),
});
