import { hashPassword } from "better-auth/crypto";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { sessions } from "@/db/schema";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { database } from "@/lib/console/base/runtime";
import { dropPasswordLink, findLinkOwner } from "../users/password-link";
import { lockUser } from "../users/user";
import { newPasswordSchema, storePassword } from "./password";
import { startSession } from "./sign-in";
import { forgetAttempts } from "./sign-in-limit";

export const setPasswordSchema = z.object({ token: z.string().max(200), password: newPasswordSchema });

const DEAD_LINK = "This link is wrong, used or expired. Ask an admin for a new one.";

/** Spends an invitation or a reset link, ends the user's other sessions, and signs them in. */
export async function setPassword(headers: Headers, input: z.input<typeof setPasswordSchema>): Promise<void> {
  const { token, password } = parse(setPasswordSchema, input);
  const user = await findLinkOwner(token);
  if (!user) throw new AppError("forbidden", DEAD_LINK);
  const hash = await hashPassword(password);

  await database().transaction(async (tx) => {
    // Of two racing requests, the second waits here and then finds the link gone.
    await lockUser(tx, user.id);
    if (!(await findLinkOwner(token, tx))) throw new AppError("forbidden", DEAD_LINK);
    await dropPasswordLink(tx, user.id);
    await storePassword(tx, user.id, hash);
    await tx.delete(sessions).where(eq(sessions.userId, user.id));
    await recordAction(tx, user, "user.password_set", user);
  });
  await forgetAttempts(database(), user.email);
  await startSession(headers, { email: user.email, password });
}
