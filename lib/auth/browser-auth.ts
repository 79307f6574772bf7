import { betterAuth, type Auth, type BetterAuthOptions } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { nextCookies } from "better-auth/next-js";
import { accounts, sessions, users, verifications } from "@/db/schema";
import { database, runtime } from "@/lib/runtime";

let instance: Auth | undefined;

/** Passwords and sessions. None of better-auth's own endpoints is mounted: only our verbs call it. */
export function browserAuth(): Auth {
  instance ??= betterAuth<BetterAuthOptions>({
    baseURL: runtime().origin,
    secret: runtime().sessionSecret,
    database: drizzleAdapter(database(), {
      provider: "pg",
      schema: { user: users, session: sessions, account: accounts, verification: verifications },
    }),
    emailAndPassword: { enabled: true, disableSignUp: true },
    // A page cannot set cookies while it renders, so a session has a fixed life of seven days.
    session: { disableSessionRefresh: true },
    advanced: { cookiePrefix: "sandbox-audit" },
    telemetry: { enabled: false },
    logger: { disabled: true },
    plugins: [nextCookies()],
  });
  return instance;
}
