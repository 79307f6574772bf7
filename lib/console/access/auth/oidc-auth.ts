import { setTimeout as sleep } from "node:timers/promises";
import { betterAuth, type Auth, type BetterAuthOptions } from "better-auth";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { and, eq } from "drizzle-orm";
import { accounts } from "@/db/schema";
import { AppError } from "@/lib/console/base/errors";
import { log } from "@/lib/console/base/log";
import { database, type OidcSettings, runtime } from "@/lib/console/base/runtime";
import { dropPasswordLink } from "../users/password-link";
import { sessionOptions } from "./browser-auth";
import { identify } from "./oidc-claims";

export const PROVIDER_ID = "oidc";
export const OIDC_CALLBACK_PATH = `/api/auth/callback/${PROVIDER_ID}`;

const DISCOVERY_TIMEOUT_MS = 10_000;

async function isLinked(userId: string, issuer: string): Promise<boolean> {
  const linked = await database()
    .select({ subject: accounts.accountId })
    .from(accounts)
    .where(and(eq(accounts.userId, userId), eq(accounts.providerId, PROVIDER_ID)));
  return linked.some(({ subject }) => subject.startsWith(`${issuer} `));
}

function optionsFor({ issuer, clientId, clientSecret }: OidcSettings): BetterAuthOptions {
  const shared = sessionOptions();
  const provider = genericOAuth({
    config: [
      {
        providerId: PROVIDER_ID,
        discoveryUrl: `${issuer}/.well-known/openid-configuration`,
        requireIdTokenVerification: true,
        clientId,
        clientSecret,
        // Every provider must take Basic, and many take nothing else by default.
        authentication: clientSecret ? "basic" : "post",
        scopes: ["openid", "email", "profile"],
        disableSignUp: true,
        getUserInfo: async (tokens) => {
          const identity = await identify(issuer, tokens);
          return identity && { ...identity, id: identity.sub };
        },
        // A subject is unique only within its issuer, and the issuer can be changed.
        accountSubject: ({ profile }) => (profile.sub ? `${issuer} ${profile.sub}` : ""),
      },
    ],
  });
  return {
    ...shared,
    plugins: [provider],
    account: {
      // Anyone can start a sign-in, so starting one stores nothing.
      storeStateStrategy: "cookie",
      updateAccountOnSignIn: false,
      // Our side of the address was typed by an admin. The provider's side must be verified.
      accountLinking: { requireLocalEmailVerified: false, trustedProviders: [] },
    },
    databaseHooks: {
      ...shared.databaseHooks,
      account: {
        create: {
          before: async (account) => {
            // An address can pass to someone else at the provider, and must not bring the account with it.
            if (await isLinked(account.userId, issuer))
              throw new Error("This user is linked to another subject.");
            // The console never calls the provider again, so it keeps none of its tokens.
            return { data: { ...account, accessToken: null, refreshToken: null, idToken: null } };
          },
          after: ({ userId }) => dropPasswordLink(database(), userId),
        },
      },
    },
    onAPIError: { errorURL: `${runtime().origin}/sign-in` },
    logger: {
      level: "error",
      log: (_level, message) => log.warn({ cause: String(message) }, "single sign-on failed"),
    },
  };
}

let discovered: Auth | undefined;

/**
 * Apart from `browserAuth`, because an instance waits for discovery before it does anything:
 * a provider that is down must not hold up passwords and sessions. Undefined while it is down.
 */
export async function oidcAuth(): Promise<Auth | undefined> {
  const { oidc } = runtime();
  if (!oidc) throw new AppError("not_found", "Single sign-on is not set up on this console.");
  if (discovered) return discovered;

  const auth = betterAuth<BetterAuthOptions>(optionsFor(oidc));
  const context = await Promise.race([auth.$context, sleep(DISCOVERY_TIMEOUT_MS, undefined, { ref: false })]);
  if (context?.socialProviders.length) discovered = auth;
  return discovered;
}
