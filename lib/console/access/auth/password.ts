import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { accounts, users } from "@/db/schema";

export const MIN_PASSWORD_LENGTH = 12;
const MAX_PASSWORD_LENGTH = 128;

export const newPasswordSchema = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `needs at least ${MIN_PASSWORD_LENGTH} characters`)
  .max(MAX_PASSWORD_LENGTH, `can have at most ${MAX_PASSWORD_LENGTH} characters`);

/** What better-auth calls the account that holds a password. */
const providerId = "credential";

/** Changes whenever the password does. */
export async function passwordVersion(db: Queryable, email: string): Promise<string | undefined> {
  const [account] = await db
    .select({ id: accounts.id })
    .from(accounts)
    .innerJoin(users, eq(users.id, accounts.userId))
    .where(and(eq(users.email, email.toLowerCase()), eq(accounts.providerId, providerId)));
  return account?.id;
}

/** Also unlinks single sign-on, so that a reset takes the account back from whoever had it. Null is no password at all. */
export async function storePassword(tx: Queryable, userId: string, hash: string | null): Promise<void> {
  await tx.delete(accounts).where(eq(accounts.userId, userId));
  await tx
    .insert(accounts)
    .values({ id: randomUUID(), userId, accountId: userId, providerId, password: hash });
}
