import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { users } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { userStatus } from "./user";

export const assignableUserSchema = z.object({ id: z.string(), name: z.string() });
export type AssignableUser = z.infer<typeof assignableUserSchema>;

/** Who can be given a review: the reviewers and admins who can sign in, by name. */
export async function listAssignableUsers(ctx: Context): Promise<AssignableUser[]> {
  requireRole(ctx.actor, "reader");
  return ctx.db
    .select({ id: users.id, name: users.name })
    .from(users)
    .where(and(inArray(users.role, ["admin", "reviewer"]), eq(userStatus, "active")))
    .orderBy(users.name, users.id);
}
