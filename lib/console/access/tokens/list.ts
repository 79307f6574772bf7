import { desc, sql } from "drizzle-orm";
import { z } from "zod";
import { apiTokens } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { tokenOf, tokenSchema } from "./token";

const listedTokenSchema = tokenSchema.extend({ created_by: z.string().nullable() });
export type ListedToken = z.infer<typeof listedTokenSchema>;
export const tokenListSchema = z.object({ tokens: z.array(listedTokenSchema) });

// A token outlives the account that made it, so an admin who disables one needs to see which they were.
const creator = sql<string | null>`(
  select actor_name from action_log
  where analysis_id = '' and subject_id = api_token.id::text and action = 'token.created' limit 1)`;

/** Newest first, with the revoked ones last. */
export async function listTokens(ctx: Context): Promise<z.infer<typeof tokenListSchema>> {
  requireRole(ctx.actor, "admin");
  const rows = await ctx.db
    .select({ token: apiTokens, creator })
    .from(apiTokens)
    .orderBy(sql`${apiTokens.revokedAt} is not null`, desc(apiTokens.createdAt), apiTokens.id);
  return { tokens: rows.map((row) => ({ ...tokenOf(row.token), created_by: row.creator })) };
}
