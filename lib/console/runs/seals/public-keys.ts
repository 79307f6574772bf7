import { z } from "zod";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import { keyIdOf, publicPem } from "@/lib/evidence/signing";

export const publicKeysSchema = z.object({
  keys: z.array(z.object({ key_id: z.string(), public_key: z.string(), signs: z.boolean() })),
});

export function listPublicKeys({ signing, trusted }: SealKeys): z.infer<typeof publicKeysSchema> {
  const current = signing && keyIdOf(signing);
  return {
    keys: trusted.map((key) => ({
      key_id: keyIdOf(key),
      public_key: publicPem(key),
      signs: keyIdOf(key) === current,
    })),
  };
}
