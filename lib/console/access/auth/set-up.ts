import { randomUUID } from "node:crypto";
import { hashPassword } from "better-auth/crypto";
import { z } from "zod";
import { setupLinks, users } from "@/db/schema";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { database } from "@/lib/console/base/runtime";
import { hashSecret } from "../tokens/secret";
import { emailSchema, nameSchema } from "../users/user";
import { newPasswordSchema, storePassword } from "./password";
import { isSetupTokenValid } from "./setup-link";
import { startSession } from "./sign-in";

export const setUpSchema = z.object({
  token: z.string().max(200),
  name: nameSchema,
  email: emailSchema,
  password: newPasswordSchema,
});
type SetUpInput = z.input<typeof setUpSchema>;

const DEAD_LINK =
  "This set-up link is wrong, used or expired. Until there is an admin, each start prints a new one.";

/** Spends the set-up link to create the first admin, and signs them in. */
export async function setUpFirstAdmin(headers: Headers, input: SetUpInput): Promise<void> {
  const { token, name, email, password } = parse(setUpSchema, input);
  if (!(await isSetupTokenValid(token))) throw new AppError("forbidden", DEAD_LINK);
  const passwordHash = await hashPassword(password);

  await database().transaction(async (tx) => {
    // Of two racing requests, the second waits here and then finds nothing to delete.
    const spent = await tx.delete(setupLinks).returning();
    if (!spent.some((link) => link.hash === hashSecret(token))) throw new AppError("forbidden", DEAD_LINK);
    const id = randomUUID();
    const added = await tx
      .insert(users)
      .values({ id, name, email, role: "admin" })
      .onConflictDoNothing()
      .returning();
    if (added.length === 0)
      throw new AppError("conflict", `There is already a user with the address ${email}.`);
    await storePassword(tx, id, passwordHash);
    await recordAction(tx, { id, name }, "user.created", { id }, { email, role: "admin" });
  });
  await startSession(headers, { email, password });
}
