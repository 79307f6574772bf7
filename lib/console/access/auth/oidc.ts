import { runtime } from "@/lib/console/base/runtime";
import { DISABLED } from "./browser-auth";
import { oidcAuth, PROVIDER_ID } from "./oidc-auth";

const FAILURES = new Map([
  ["provider_unavailable", "The sign-in provider did not answer. Try again, or use a password."],
  ["signup_disabled", "Your email address has no account here. Ask an admin to invite it."],
  ["account_not_linked", "The provider has not verified your email address, so it cannot sign you in here."],
  ["email_not_found", "The provider did not give your email address."],
  ["access_denied", "The provider refused the sign-in, or it was cancelled."],
  ["state_mismatch", "The sign-in took too long, or was started in another browser. Try again."],
  [DISABLED.code, DISABLED.message],
]);

/** The code comes from the URL, so only our own words are ever shown for it. */
export function describeOidcFailure(code: string): string {
  return FAILURES.get(code) ?? "Single sign-on failed. Try again, or ask an admin to read the console's log.";
}

const unavailable = (): Response =>
  Response.redirect(`${runtime().origin}/sign-in?error=provider_unavailable`, 302);

/** Sends the browser to the provider. `returnTo` must be a path of this console. */
export async function startOidcSignIn(headers: Headers, returnTo: string): Promise<Response> {
  const auth = await oidcAuth();
  if (!auth) return unavailable();
  const started = await auth.api.signInSocial({
    headers,
    body: {
      provider: PROVIDER_ID,
      callbackURL: runtime().origin + returnTo,
      errorCallbackURL: `${runtime().origin}/sign-in?${new URLSearchParams({ next: returnTo })}`,
    },
    returnHeaders: true,
  });
  return new Response(null, { status: 302, headers: started.headers });
}

/** Takes the provider's answer, and sends the browser on with a session or back with a reason. */
export async function finishOidcSignIn(request: Request): Promise<Response> {
  const auth = await oidcAuth();
  return auth ? auth.handler(request) : unavailable();
}
