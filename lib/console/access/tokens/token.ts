import { z } from "zod";
import type { apiTokens } from "@/db/schema";
import { ROLES } from "@/db/schema/values";

export const tokenSchema = z.object({
  id: z.guid(),
  name: z.string(),
  role: z.enum(ROLES),
  created_at: z.string(),
  last_used_at: z.string().nullable(),
  revoked_at: z.string().nullable(),
});
export type Token = z.infer<typeof tokenSchema>;

export function tokenOf(row: typeof apiTokens.$inferSelect): Token {
  return {
    id: row.id,
    name: row.name,
    role: row.role,
    created_at: row.createdAt.toISOString(),
    last_used_at: row.lastUsedAt?.toISOString() ?? null,
    revoked_at: row.revokedAt?.toISOString() ?? null,
  };
}
