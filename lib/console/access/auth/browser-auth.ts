import { betterAuth, type Auth, type BetterAuthOptions } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { APIError } from "better-auth/api";
import { nextCookies } from "better-auth/next-js";
import { and, eq, isNotNull } from "drizzle-orm";
import { accounts, sessions, users, verifications } from "@/db/schema";
import { database, runtime } from "@/lib/console/base/runtime";

export const DISABLED = { code: "disabled", message: "This account is disabled. Ask an admin to enable it." };

/** Runs once the password or the provider has vouched for the user, so a stranger learns nothing from it. */
async function refuseDisabled({ userId }: { userId: string }): Promise<void> {
  if (await database().$count(users, and(eq(users.id, userId), isNotNull(users.disabledAt)))) {
    throw new APIError("FORBIDDEN", DISABLED);
  }
}

/** What both ways of signing in share, so that they make the same sessions. */
export function sessionOptions(): BetterAuthOptions {
  return {
    baseURL: runtime().origin,
    secret: runtime().sessionSecret,
    database: drizzleAdapter(database(), {
      provider: "pg",
      schema: { user: users, session: sessions, account: accounts, verification: verifications },
    }),
    // A page cannot set cookies while it renders, so a session has a fixed life of seven days.
    session: { disableSessionRefresh: true },
    databaseHooks: { session: { create: { before: refuseDisabled } } },
    // better-auth's limiter counts in one process's memory, so sign-in-limit.ts is used instead.
    rateLimit: { enabled: false },
    advanced: { cookiePrefix: "sandbox-audit" },
    telemetry: { enabled: false },
    logger: { disabled: true },
  };
}

let instance: Auth | undefined;

/** Passwords and sessions. None of better-auth's own endpoints is mounted: only our verbs call it. */
export function browserAuth(): Auth {
  instance ??= betterAuth<BetterAuthOptions>({
    ...sessionOptions(),
    emailAndPassword: { enabled: true, disableSignUp: true },
    plugins: [nextCookies()],
  });
  return instance;
}
