import { operation, route } from "@/lib/http/route";
import { runtime } from "@/lib/runtime";
import { checkSeal, sealStatusSchema } from "@/lib/seals/check-seal";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Check a run against its seal",
      description: "Every event of the run is read and hashed again.",
      access: ["reader"],
      reply: sealStatusSchema,
    },
    ({ ctx, id, request }) => checkSeal(ctx, id, runtime().sealKeys, request.signal),
  ),
});
