import { and, eq, gt, sql } from "drizzle-orm";
import type { Database } from "@/db/client";
import { signInAttempts as attempts } from "@/db/schema";
import { AppError } from "@/lib/console/base/errors";
import { hashSecret } from "../tokens/secret";

export const SIGN_IN_LIMITS = { minutes: 15, perAccountAndAddress: 10, perAddress: 50, perAccount: 50 };

const ANY = "";
const accountOf = (email: string): string => hashSecret(email.toLowerCase());

interface Counter {
  account: string;
  address: string;
  limit: number;
}

/** Always in this order, so that racing attempts cannot deadlock. */
function countersOf(email: string, address: string): Counter[] {
  const account = accountOf(email);
  return [
    { account: ANY, address, limit: SIGN_IN_LIMITS.perAddress },
    { account, address, limit: SIGN_IN_LIMITS.perAccountAndAddress },
    { account, address: ANY, limit: SIGN_IN_LIMITS.perAccount },
  ];
}

/**
 * Counts an attempt before its password is checked, so that parallel guesses cannot outrun the limit.
 * A refusal rolls every counter back, so one address alone cannot lock an account for the others.
 */
export async function countAttempt(db: Database, email: string, address: string): Promise<void> {
  await db.execute(sql`
    delete from ${attempts} where (account, address) in
      (select account, address from ${attempts} where expires_at <= now() for update skip locked)`);
  const expiresAt = sql`now() + make_interval(mins => ${SIGN_IN_LIMITS.minutes})`;
  await db.transaction(async (tx) => {
    for (const { limit, ...key } of countersOf(email, address)) {
      const [counted] = await tx
        .insert(attempts)
        .values({ ...key, count: 1, expiresAt })
        .onConflictDoUpdate({
          target: [attempts.account, attempts.address],
          set: { count: sql`${attempts.count} + 1` },
        })
        .returning({
          count: attempts.count,
          secondsLeft: sql<number>`greatest(1, ceil(extract(epoch from expires_at - now())))::integer`,
        });
      if (counted && counted.count > limit) throw tooMany(counted.secondsLeft);
    }
  });
}

function tooMany(seconds: number): AppError {
  const minutes = Math.ceil(seconds / 60);
  const wait = minutes === 1 ? "a minute" : `${minutes} minutes`;
  return new AppError("rate_limited", `Too many failed sign-ins. Try again in ${wait}.`, seconds);
}

/** Takes back an attempt that succeeded. Earlier failures stay, or a good account would buy more guesses. */
export async function refundAttempt(db: Database, email: string, address: string): Promise<void> {
  for (const key of countersOf(email, address)) {
    await db
      .update(attempts)
      .set({ count: sql`${attempts.count} - 1` })
      .where(
        and(eq(attempts.account, key.account), eq(attempts.address, key.address), gt(attempts.count, 0)),
      );
  }
}

/** Whoever lost a password has often run into the limit first. */
export async function forgetAttempts(db: Database, email: string): Promise<void> {
  const own = eq(attempts.account, accountOf(email));
  await db.delete(attempts).where(and(own, gt(attempts.address, ANY)));
  await db.delete(attempts).where(and(own, eq(attempts.address, ANY)));
}
