import { and, eq, isNull } from "drizzle-orm";
import type { Database } from "@/db/client";
import { apiTokens } from "@/db/schema";
import type { Actor } from "@/lib/console/base/roles";
import { hashSecret } from "./secret";

// Collectors share a token, so writing its row on every request would queue them all behind it.
const LAST_USE_PRECISION_MS = 60_000;

export async function findTokenActor(
  db: Database,
  token: string,
  fixedTokens?: ReadonlyMap<string, Actor>,
): Promise<Actor | undefined> {
  const hash = hashSecret(token);
  const fixed = fixedTokens?.get(hash);
  if (fixed) return fixed;

  const [found] = await db
    .select()
    .from(apiTokens)
    .where(and(eq(apiTokens.hash, hash), isNull(apiTokens.revokedAt)));
  if (!found) return undefined;
  if (Date.now() - (found.lastUsedAt?.getTime() ?? 0) > LAST_USE_PRECISION_MS) {
    await db.update(apiTokens).set({ lastUsedAt: new Date() }).where(eq(apiTokens.id, found.id));
  }
  return { kind: "token", id: found.id, name: found.name, role: found.role };
}
