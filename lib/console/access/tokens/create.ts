import { randomUUID } from "node:crypto";
import { z } from "zod";
import { apiTokens } from "@/db/schema";
import { ROLES } from "@/db/schema/values";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { textSchema } from "@/lib/events/fields";
import { hashSecret, newSecret } from "./secret";

export const tokenRequestSchema = z.object({
  name: textSchema(100).trim().min(1, "must not be empty"),
  role: z.enum(ROLES),
});
export const newTokenSchema = z.object({
  id: z.guid(),
  name: z.string(),
  role: z.enum(ROLES),
  token: z.string(),
});
export type NewToken = z.infer<typeof newTokenSchema>;

/** The reply is the only place where the token itself ever appears. */
export async function createToken(
  ctx: Context,
  input: z.input<typeof tokenRequestSchema>,
): Promise<NewToken> {
  requireRole(ctx.actor, "admin");
  const { name, role } = parse(tokenRequestSchema, input);
  const id = randomUUID();
  const token = `sba_${newSecret()}`;
  await ctx.db.transaction(async (tx) => {
    await tx.insert(apiTokens).values({ id, name, role, hash: hashSecret(token) });
    await recordAction(tx, ctx.actor, "token.created", { id }, { name, role });
  });
  return { id, name, role, token };
}
