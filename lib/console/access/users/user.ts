import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { users } from "@/db/schema";
import { AppError } from "@/lib/console/base/errors";
import { storable, textSchema } from "@/lib/events/fields";

/** `collector` is for tokens only. */
export const userRoleSchema = z.enum(["admin", "reviewer", "reader"]);
type UserRole = z.infer<typeof userRoleSchema>;

export const nameSchema = textSchema(100).trim().min(1, "must not be empty");
export const emailSchema = z.string().trim().toLowerCase().max(254).pipe(z.email());

export const userSchema = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  role: userRoleSchema,
  status: z.enum(["invited", "active", "disabled"]),
  created_at: z.string(),
});
export type User = z.infer<typeof userSchema>;

/** A user stays `invited` until they have a way to sign in: a password, or an identity at the provider. */
export const userStatus = sql<User["status"]>`case
  when auth_user.disabled_at is not null then 'disabled'
  when exists (select from auth_account where auth_account.user_id = auth_user.id) then 'active'
  else 'invited' end`;

export const USER_FIELDS = {
  id: users.id,
  name: users.name,
  email: users.email,
  role: sql<UserRole>`${users.role}`,
  status: userStatus,
  created_at: sql`${users.createdAt}`.mapWith((time: string) => new Date(time).toISOString()),
};

/** Holds the user's row until the transaction ends. */
export async function lockUser(tx: Queryable, id: string): Promise<User> {
  const [user] = await tx
    .select(USER_FIELDS)
    .from(users)
    .where(eq(users.id, storable(id)))
    .for("no key update");
  if (!user) throw new AppError("not_found", "There is no such user.");
  return user;
}
