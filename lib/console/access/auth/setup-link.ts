import { and, eq, gt } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { setupLinks, users } from "@/db/schema";
import { database } from "@/lib/console/base/runtime";
import { hashSecret, newSecret } from "../tokens/secret";

const LIFETIME_MS = 24 * 60 * 60 * 1000;

/** True until the first admin exists. */
export async function needsSetup(db: Queryable = database()): Promise<boolean> {
  return (await db.$count(users, eq(users.role, "admin"))) === 0;
}

/** An admin token can invite people before there is any admin among them. */
export async function hasUsers(db: Queryable = database()): Promise<boolean> {
  return (await db.$count(users)) > 0;
}

/** The token of a new set-up link, or undefined once there is an admin. */
export async function issueSetupToken(db: Queryable): Promise<string | undefined> {
  if (!(await needsSetup(db))) return undefined;
  const token = newSecret();
  await db
    .insert(setupLinks)
    .values({ hash: hashSecret(token), expiresAt: new Date(Date.now() + LIFETIME_MS) });
  return token;
}

export async function isSetupTokenValid(token: string, db: Queryable = database()): Promise<boolean> {
  const live = and(eq(setupLinks.hash, hashSecret(token)), gt(setupLinks.expiresAt, new Date()));
  return (await db.$count(setupLinks, live)) > 0 && (await needsSetup(db));
}
