import { and, eq, ne, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { sessions, users } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { dropLinksIssuedBy, dropPasswordLink } from "./password-link";
import { lockUser, type User, userRoleSchema, userStatus } from "./user";

export const userChangeSchema = z
  .strictObject({ role: userRoleSchema.optional(), disabled: z.boolean().optional() })
  .refine((change) => Object.keys(change).length > 0, "give role, disabled, or both");

/** Every request reads its user's row afresh, so a change holds from the next one, on any replica. */
export async function changeUser(
  ctx: Context,
  id: string,
  input: z.input<typeof userChangeSchema>,
): Promise<User> {
  requireRole(ctx.actor, "admin");
  const change = parse(userChangeSchema, input);
  return ctx.db.transaction(async (tx) => {
    // Changes take turns, or two admins could each remove the other.
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('sandbox-audit users'))`);
    const user = await lockUser(tx, id);
    const wasDisabled = user.status === "disabled";
    const { role = user.role, disabled = wasDisabled } = change;
    if (role === user.role && disabled === wasDisabled) return user;
    if (user.role === "admin" && !wasDisabled) await requireAnotherAdmin(tx, user);

    const disabledAt = disabled ? sql`coalesce(${users.disabledAt}, now())` : null;
    await tx.update(users).set({ role, disabledAt, updatedAt: new Date() }).where(eq(users.id, user.id));
    // Enabling ends sessions too: a sign-in that raced the disabling may have left one, which would now work.
    if (disabled !== wasDisabled) {
      await tx.delete(sessions).where(eq(sessions.userId, user.id));
      await dropPasswordLink(tx, user.id);
    }
    // Or a former admin could come back through a link that they made for someone else.
    if (disabled || role !== "admin") await dropLinksIssuedBy(tx, user.id);
    await recordAction(tx, ctx.actor, "user.changed", user, { email: user.email, ...change });
    return lockUser(tx, user.id);
  });
}

/** An invited admin does not count, since the invitation may never be taken up. */
async function requireAnotherAdmin(tx: Queryable, user: User): Promise<void> {
  const others = and(eq(users.role, "admin"), eq(userStatus, "active"), ne(users.id, user.id));
  if (await tx.$count(users, others)) return;
  throw new AppError("conflict", `${user.email} is the last admin. Make another active user an admin first.`);
}
