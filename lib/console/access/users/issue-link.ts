import { eq } from "drizzle-orm";
import { sessions } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { runtime } from "@/lib/console/base/runtime";
import { storePassword } from "../auth/password";
import { type PasswordLink, storePasswordLink } from "./password-link";
import { lockUser } from "./user";

/** Resets a lost password, or renews an invitation. The old password and its sessions end at once. */
export async function issuePasswordLink(
  ctx: Context,
  id: string,
  origin: string = runtime().origin,
): Promise<PasswordLink> {
  requireRole(ctx.actor, "admin");
  return ctx.db.transaction(async (tx) => {
    const user = await lockUser(tx, id);
    if (user.status === "disabled") {
      throw new AppError("conflict", `${user.email} is disabled. An admin must enable the account first.`);
    }
    if (user.status === "active") {
      await storePassword(tx, user.id, null);
      await tx.delete(sessions).where(eq(sessions.userId, user.id));
    }
    await recordAction(tx, ctx.actor, "user.link_issued", user, { email: user.email });
    return storePasswordLink(tx, user, origin, ctx.actor.id);
  });
}
