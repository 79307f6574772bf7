import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { runtime } from "@/lib/console/base/runtime";
import { OIDC_CALLBACK_PATH } from "./oidc-auth";
import { SIGN_IN_LIMITS } from "./sign-in-limit";

export interface SignInSettings {
  oidc: { issuer: string; clientId: string } | undefined;
  redirectUri: string;
  limits: typeof SIGN_IN_LIMITS;
}

/** How people sign in here, without the client's secret. */
export function describeSignIn(ctx: Context): SignInSettings {
  requireRole(ctx.actor, "admin");
  const { oidc, origin } = runtime();
  return {
    oidc: oidc && { issuer: oidc.issuer, clientId: oidc.clientId },
    redirectUri: origin + OIDC_CALLBACK_PATH,
    limits: SIGN_IN_LIMITS,
  };
}
