/** Walks every route, page and server action that the code declares, as every kind of caller. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { changeUser, newUser } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { type EntryPoint, findActions, findPages, findRoutes } from "../support/entry-points";

/** Opening something to strangers, or to a token that sits on every worker, takes an edit here. */
const PUBLIC = [
  "GET /api/health",
  "GET /api/openapi.json",
  "GET /api/policy.schema.json",
  "GET /api/auth/oidc",
  "GET /api/auth/callback/oidc",
  "POST /api/auth/set-password",
  "POST /api/auth/setup",
  "POST /api/auth/sign-in",
  "POST /api/auth/sign-out",
  "page /",
  "page /set-password",
  "page /setup",
  "page /sign-in",
  "action setPasswordAction",
  "action setUpAction",
  "action signInAction",
  "action signOutAction",
];
const FOR_COLLECTORS = [
  "GET /api/senate/analyses/[id]",
  "GET /api/senate/approvals/[id]",
  "GET /api/senate/exceptions/active",
  "GET /api/senate/holds",
  "GET /api/senate/policies/[id]",
  "GET /api/senate/sandbox-audit/imports",
  "POST /api/senate/approvals",
  "POST /api/senate/approvals/[id]/withdraw",
  "POST /api/senate/sandbox-audit/events",
  "POST /api/senate/sandbox-audit/imports",
];

const HOLDS: Record<string, string[]> = {
  admin: ["admin", "reviewer", "reader", "collector"],
  reviewer: ["reviewer", "reader"],
  reader: ["reader"],
  collector: ["collector"],
};

const { operations, unstated } = await findRoutes();
const pages = findPages();
const everything = [...operations, ...pages, ...findActions()];
const guarded = everything.filter(({ roles }) => roles.length > 0);
const namesOf = (entries: EntryPoint[]) => entries.map(({ name }) => name).sort();

describe("the stated rules", () => {
  test("everything names a role, or is listed as public", () => {
    expect(namesOf(everything.filter(({ roles }) => roles.length === 0))).toEqual(PUBLIC.toSorted());
  });

  test("a collector reaches only what it needs", () => {
    expect(namesOf(guarded.filter(({ roles }) => roles.includes("collector")))).toEqual(FOR_COLLECTORS);
  });

  test("a reader changes nothing", () => {
    expect(guarded.filter(({ method, roles }) => method !== "GET" && roles.includes("reader"))).toEqual([]);
  });

  test("users, tokens, collectors and webhooks are for admins", () => {
    const settings = guarded.filter(({ path }) =>
      /\/senate\/(settings|users|tokens|collectors|webhooks)/.test(path),
    );
    expect(new Set(settings.flatMap(({ roles }) => roles))).toEqual(new Set(["admin"]));
  });
});

describe("the running console", () => {
  let app: TestConsole;
  const callers: Record<string, { role?: string; headers: Record<string, string> }> = {};
  const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

  beforeAll(async () => {
    app = await startTestConsole();
    for (const role of Object.keys(HOLDS)) {
      callers[`${role}'s token`] = { role, headers: bearer(await app.createToken(role)) };
      if (role !== "collector")
        callers[`${role}'s session`] = { role, ...(await newUser(app, role)).session };
    }
    const disabled = await newUser(app, "admin");
    await changeUser(app, disabled.id, { disabled: true });
    const { body: revoked } = await app.api("/api/senate/tokens", { body: { name: "old", role: "admin" } });
    await app.api(`/api/senate/tokens/${revoked.id}`, { method: "DELETE" });
    Object.assign(callers, {
      nobody: { headers: {} },
      "a wrong token": { headers: bearer("wrong") },
      "a revoked token": { headers: bearer(revoked.token) },
      "a disabled admin": disabled.session,
    });
  });
  afterAll(() => app.stop());

  function request({ method, path, actionId }: EntryPoint, headers: Record<string, string>) {
    if (!actionId) return fetch(app.url + path, { method, headers, redirect: "manual" });
    // React's encoding of the arguments `(undefined, new FormData())`.
    const body = new FormData();
    body.set("0", '["$undefined","$K1"]');
    const asAction = { origin: app.url, "next-action": actionId, ...headers };
    return fetch(app.url + path, { method, body, headers: asAction, redirect: "manual" });
  }

  async function outcomeOf(entry: EntryPoint, headers: Record<string, string>) {
    const reply = await request(entry, headers);
    // An action answers 200, with its refusal as its value.
    const text = entry.actionId ? await reply.text() : ((await reply.body?.cancel()) ?? "");
    const toSignIn = reply.headers.get("location")?.startsWith("/sign-in?next=");
    if (reply.status === 401 || toSignIn || /Sign in, or send|token is unknown/.test(text)) return "unknown";
    if (reply.status === 403 || /This needs the \w+ role/.test(text)) return "forbidden";
    return reply.status < 500 && reply.status !== 405 ? "admitted" : `status ${reply.status}`;
  }

  test.each(guarded)("$name admits only $roles", async (entry) => {
    const [seen, expected] = [{}, {}];
    for (const [who, { role, headers }] of Object.entries(callers)) {
      const permitted = role && entry.roles.some((needed) => HOLDS[role].includes(needed));
      expected[who] = permitted ? "admitted" : role ? "forbidden" : "unknown";
      seen[who] = await outcomeOf(entry, headers);
    }
    expect(seen).toEqual(expected);
  });

  test.each(everything.filter(({ name }) => PUBLIC.includes(name)))("$name is public", async (entry) => {
    // No sessions here, since signing out would end them.
    for (const who of ["nobody", ...Object.keys(HOLDS).map((role) => `${role}'s token`)]) {
      expect(await outcomeOf(entry, callers[who].headers), who).toBe("admitted");
    }
  });

  test("a handler that states no rule does nothing, even for an admin", async () => {
    for (const entry of unstated) {
      const detail = (await (await request(entry, bearer(app.adminToken))).text()).slice(0, 500);
      expect(detail, `${entry.name} has no stated rule`).toMatch(/This route takes|no such API route/);
    }
  });

  test("another site can change nothing", async () => {
    const { headers } = callers["admin's session"];
    const fromElsewhere = [
      { origin: "http://other.test" },
      { origin: "http://other.test", "x-forwarded-host": "other.test" },
      { origin: "null" },
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
    ];
    // A form can post an action to any page, with no script and no header of its own.
    const posts = pages.map((page) => ({ ...page, method: "POST" }));
    for (const entry of [...everything.filter(({ method }) => method !== "GET"), ...posts]) {
      for (const forged of fromElsewhere) {
        const reply = await request(entry, { ...headers, ...forged });
        expect([reply.status, await reply.text()], entry.name).toEqual([
          403,
          expect.stringContaining("another site"),
        ]);
      }
    }
  });

  test("every page's scripts carry a fresh nonce, and nothing else may run", async () => {
    const nonces = new Set();
    const shown = [...pages, { name: "an unknown page", method: "GET", path: "/nowhere", roles: [] }];
    for (const page of shown) {
      const chosen = { "content-security-policy": "script-src 'nonce-chosen'" };
      const reply = await request(page, { ...chosen, ...(page.roles.length > 0 && bearer(app.adminToken)) });
      const policy = reply.headers.get("content-security-policy")!;
      const nonce = /^default-src 'none'; script-src 'nonce-(\S{24})' 'strict-dynamic';/.exec(policy)![1];
      nonces.add(nonce);
      const scripts = (await reply.text()).match(/<script\b[^>]*>/g) ?? [];
      expect(scripts.length, page.name).toBeGreaterThan(0);
      expect(
        scripts.filter((tag) => !tag.includes(`nonce="${nonce}"`)),
        page.name,
      ).toEqual([]);
      expect(policy).toContain("frame-ancestors 'none'");
      expect(reply.headers.get("x-content-type-options")).toBe("nosniff");
      expect(reply.headers.get("referrer-policy")).toBe("same-origin");
    }
    expect(nonces.size).toBe(shown.length);
  });
});
