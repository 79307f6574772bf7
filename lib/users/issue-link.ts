import { recordAction } from "@/lib/actions/record";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { AppError } from "@/lib/errors";
import { runtime } from "@/lib/runtime";
import { type PasswordLink, storePasswordLink } from "./password-link";
import { lockUser } from "./user";

/** Resets a lost password, or renews an invitation. The old password works until the link is used. */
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
    await recordAction(tx, ctx.actor, "user.link_issued", user, { email: user.email });
    return storePasswordLink(tx, user, origin, ctx.actor.id);
  });
}
