import { eq } from "drizzle-orm";
import { apiTokens } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { uuidSchema } from "@/lib/events/fields";
import { type Token, tokenOf } from "./token";

/** For good, from the next request. Revoking twice changes nothing. */
export async function revokeToken(ctx: Context, id: string): Promise<Token> {
  requireRole(ctx.actor, "admin");
  return ctx.db.transaction(async (tx) => {
    const [token] = uuidSchema.safeParse(id).success
      ? await tx.select().from(apiTokens).where(eq(apiTokens.id, id)).for("no key update")
      : [];
    if (!token) throw new AppError("not_found", "There is no such token.");
    if (token.revokedAt) return tokenOf(token);

    const revokedAt = new Date();
    await tx.update(apiTokens).set({ revokedAt }).where(eq(apiTokens.id, token.id));
    await recordAction(tx, ctx.actor, "token.revoked", token, { name: token.name, role: token.role });
    return tokenOf({ ...token, revokedAt });
  });
}
