import { operation, route } from "@/lib/http/route";
import { runtime } from "@/lib/runtime";
import { listPublicKeys, publicKeysSchema } from "@/lib/seals/public-keys";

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
