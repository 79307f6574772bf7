import { randomUUID } from "node:crypto";
import { hashPassword } from "better-auth/crypto";
import { z } from "zod";
import { accounts, setupLinks, users } from "@/db/schema";
import { recordAction } from "@/lib/actions/record";
import { AppError, parse } from "@/lib/errors";
import { textSchema } from "@/lib/events/fields";
import { database } from "@/lib/runtime";
import { hashSecret } from "@/lib/tokens/secret";
import { isSetupTokenValid } from "./setup-link";
import { signIn } from "./sign-in";

export const MIN_PASSWORD_LENGTH = 12;

export const setUpSchema = z.object({
  token: z.string().max(200),
  name: textSchema(100).trim().min(1, "must not be empty"),
  email: z.string().trim().toLowerCase().max(254).pipe(z.email()),
  password: z.string().min(MIN_PASSWORD_LENGTH, `needs at least ${MIN_PASSWORD_LENGTH} characters`).max(128),
});
export type SetUpInput = z.input<typeof setUpSchema>;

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
    await tx.insert(users).values({ id, name, email, role: "admin" });
    await tx.insert(accounts).values({
      id: randomUUID(),
      userId: id,
      accountId: id,
      providerId: "credential",
      password: passwordHash,
    });
    await recordAction(tx, { id, name }, "user.created", { id }, { email, role: "admin" });
  });
  await signIn(headers, { email, password });
}
