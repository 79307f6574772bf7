import { and, eq, gt } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { passwordLinks, users } from "@/db/schema";
import { database } from "@/lib/console/base/runtime";
import { hashSecret, newSecret } from "../tokens/secret";
import { type User, USER_FIELDS, userSchema } from "./user";

const DAY_MS = 24 * 60 * 60 * 1000;
const INVITATION_LIFETIME_MS = 7 * DAY_MS;
const RESET_LIFETIME_MS = DAY_MS;

export const passwordLinkSchema = z.object({ user: userSchema, link: z.string(), expires_at: z.string() });
export type PasswordLink = z.infer<typeof passwordLinkSchema>;

/** Replaces the user's last link. Only its hash is kept. */
export async function storePasswordLink(
  tx: Queryable,
  user: User,
  origin: string,
  issuedBy: string,
): Promise<PasswordLink> {
  const token = newSecret();
  const lifetime = user.status === "invited" ? INVITATION_LIFETIME_MS : RESET_LIFETIME_MS;
  const link = { hash: hashSecret(token), expiresAt: new Date(Date.now() + lifetime), issuedBy };
  await tx
    .insert(passwordLinks)
    .values({ userId: user.id, ...link })
    .onConflictDoUpdate({ target: passwordLinks.userId, set: link });
  return { user, link: `${origin}/set-password?token=${token}`, expires_at: link.expiresAt.toISOString() };
}

/** Whose link this is, unless it is wrong, used or expired. */
export async function findLinkOwner(token: string, db: Queryable = database()): Promise<User | undefined> {
  const [user] = await db
    .select(USER_FIELDS)
    .from(passwordLinks)
    .innerJoin(users, eq(users.id, passwordLinks.userId))
    .where(and(eq(passwordLinks.hash, hashSecret(token)), gt(passwordLinks.expiresAt, new Date())));
  return user;
}

export async function dropLinksIssuedBy(db: Queryable, actorId: string): Promise<void> {
  await db.delete(passwordLinks).where(eq(passwordLinks.issuedBy, actorId));
}

export async function dropPasswordLink(db: Queryable, userId: string): Promise<void> {
  await db.delete(passwordLinks).where(eq(passwordLinks.userId, userId));
}
