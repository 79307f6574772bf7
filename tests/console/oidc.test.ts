import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { changeUser, cookieOf, invite, newUser, signIn, useLink, USERS } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { startOidcProvider } from "../support/oidc-provider";

const provider = await startOidcProvider();
let app: TestConsole;
beforeAll(async () => void (app = await startTestConsole({ env: provider.env })));
afterAll(async () => {
  await app.stop();
  provider.stop();
});

const verified = (email: string) => ({ sub: randomUUID(), email, email_verified: true });

/** Follows the redirects as a browser would. */
async function signInWith(claims: object, { next = "/senate/reviews", sameBrowser = true } = {}) {
  provider.claims = { ...claims };
  const started = await app.api(`/api/auth/oidc?next=${encodeURIComponent(next)}`, { token: null });
  const consent = await (await fetch(started.headers.get("location")!)).text();
  const callback = /href="(.*?)"/.exec(consent)![1];
  const headers = { cookie: sameBrowser ? cookieOf(started) : "" };
  const finished = await fetch(callback, { headers, redirect: "manual" });
  const session = { token: null, headers: { cookie: cookieOf(finished) } };
  const landing = new URL(finished.headers.get("location")!, app.url);
  const signedIn = (await app.api("/api/senate/reviews", session)).status === 200;
  return { signedIn, error: landing.searchParams.get("error"), landing: landing.href, session };
}

test("a provider that is down leaves passwords working, and is used once it is back", async () => {
  provider.down = true;
  const { email } = await newUser(app, "reader");
  const refused = await app.api("/api/auth/oidc", { token: null });
  expect(refused.headers.get("location")).toBe(`${app.url}/sign-in?error=provider_unavailable`);
  expect((await signIn(app, email)).status).toBe(204);
  provider.down = false;
  expect(await signInWith(verified(email))).toMatchObject({ signedIn: true });
});

test("an invited user gets the invited role, and the invitation is spent", async () => {
  const { id, email, link } = await invite(app, "reader");
  const claims = { ...verified(email.toUpperCase()), role: "admin" };
  const { session, ...result } = await signInWith(claims);
  expect(result).toEqual({ signedIn: true, error: null, landing: `${app.url}/senate/reviews` });
  expect((await app.api(USERS, session)).status).toBe(403);
  expect((await useLink(app, link)).status).toBe(403);

  const renamed = await signInWith({ ...claims, email: "renamed@console.test" }, { next: "//other.test/" });
  expect(renamed).toMatchObject({ signedIn: true, landing: `${app.url}/senate/sandbox-audit` });
  await changeUser(app, id, { disabled: true });
  expect(await signInWith(claims)).toMatchObject({ signedIn: false, error: "disabled" });
});

test("a second subject with the same address does not get the account", async () => {
  const { email } = await newUser(app, "admin");
  expect(await signInWith(verified(email))).toMatchObject({ signedIn: true });
  expect(await signInWith(verified(email))).toMatchObject({ signedIn: false });
});

test.each([
  ["Okta's", true, (email) => [{ email }, { email, email_verified: true }]],
  ["Entra's", true, (email) => [{ email, xms_edov: true }, { email }]],
  ["one with the address in userinfo alone", true, (email) => [{}, { email, email_verified: true }]],
  ["Entra's for an unproved domain", false, (email) => [{ email, xms_edov: false }, { email }]],
  [
    "one whose token says no",
    false,
    (email) => [
      { email, email_verified: false },
      { email, email_verified: true },
    ],
  ],
  [
    "one that vouches for another address",
    false,
    (email) => [{ email }, { email: "a@b.test", email_verified: true }],
  ],
  [
    "one whose userinfo is another's",
    false,
    (email) => [{ email }, { sub: "other", email, email_verified: true }],
  ],
])("with a reply like %s, signing in works: %s", async (_, signedIn, shape) => {
  const [token, userinfo] = shape((await invite(app, "reader")).email);
  provider.userinfo = userinfo;
  onTestFinished(() => void (provider.userinfo = {}));
  expect(await signInWith({ sub: randomUUID(), ...token })).toMatchObject({ signedIn });
});

test("there is no sign-up", async () => {
  const result = await signInWith(verified("stranger@console.test"));
  expect(result).toMatchObject({ signedIn: false, error: "signup_disabled" });
  expect(JSON.stringify((await app.api(USERS)).body)).not.toContain("stranger");
});

test("an unverified address takes over neither an account nor an invitation", async () => {
  for (const { email } of [await newUser(app, "admin"), await invite(app, "admin")]) {
    for (const email_verified of [false, "false", undefined]) {
      const result = await signInWith({ ...verified(email), email_verified });
      expect(result).toMatchObject({ signedIn: false, error: "account_not_linked" });
    }
  }
});

test("an ID token must be the provider's, for this client, and for this sign-in", async () => {
  const claims = verified((await invite(app, "reader")).email);
  const refused = { signedIn: false, error: "unable_to_get_user_info" };
  for (const wrong of [{ aud: "other" }, { iss: "https://other.test" }, { nonce: "old" }, { exp: 1 }]) {
    expect(await signInWith({ ...claims, ...wrong }), JSON.stringify(wrong)).toMatchObject(refused);
  }
  expect(await signInWith(claims, { sameBrowser: false })).toMatchObject({
    signedIn: false,
    error: "state_mismatch",
  });
  provider.signsWithWrongKey = true;
  onTestFinished(() => void (provider.signsWithWrongKey = false));
  expect(await signInWith(claims)).toMatchObject(refused);
});
