import { runtime } from "@/lib/console/base/runtime";
import { operation, route } from "@/lib/console/http/route";
import { checkSeal, sealStatusSchema } from "@/lib/console/runs/seals/check-seal";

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
