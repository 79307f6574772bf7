import { randomUUID } from "node:crypto";
import { z } from "zod";
import { users } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { runtime } from "@/lib/console/base/runtime";
import { type PasswordLink, storePasswordLink } from "./password-link";
import { emailSchema, lockUser, nameSchema, userRoleSchema } from "./user";

export const invitationSchema = z.object({ name: nameSchema, email: emailSchema, role: userRoleSchema });

/** The console sends no mail: the admin passes the link on. */
export async function inviteUser(
  ctx: Context,
  input: z.input<typeof invitationSchema>,
): Promise<PasswordLink> {
  requireRole(ctx.actor, "admin");
  const { name, email, role } = parse(invitationSchema, input);
  return ctx.db.transaction(async (tx) => {
    const [added] = await tx
      .insert(users)
      .values({ id: randomUUID(), name, email, role })
      .onConflictDoNothing()
      .returning({ id: users.id });
    if (!added) throw new AppError("conflict", `There is already a user with the address ${email}.`);
    await recordAction(tx, ctx.actor, "user.invited", added, { email, role });
    return storePasswordLink(tx, await lockUser(tx, added.id), runtime().origin, ctx.actor.id);
  });
}
