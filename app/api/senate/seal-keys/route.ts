import { runtime } from "@/lib/console/base/runtime";
import { operation, route } from "@/lib/console/http/route";
import { listPublicKeys, publicKeysSchema } from "@/lib/console/runs/seals/public-keys";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List the public keys that seals are checked with",
      access: ["reader"],
      reply: publicKeysSchema,
    },
    async () => listPublicKeys(runtime().sealKeys),
  ),
});
