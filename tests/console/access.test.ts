import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { DATABASES, EVENTS, expectProblem } from "../support/console-data";

const READERS = ["admin", "reviewer", "reader"];
const RULES = [
  ["POST", EVENTS, ["admin", "collector"]],
  ["GET", "/api/senate/analyses/x", [...READERS, "collector"]],
  ["POST", "/api/senate/reviews/x/verdict", ["admin", "reviewer"]],
  ["POST", "/api/senate/reviews/x/reopen", ["admin", "reviewer"]],
  ["POST", "/api/senate/tokens", ["admin"]],
  ...[
    "sandbox-audit/events",
    "sandbox-audit/events/feed",
    "sandbox-audit/summary",
    "analyses",
    "runs",
    "runs/x",
    "reviews",
    "reviews/x",
  ].map((path) => ["GET", `/api/senate/${path}`, READERS]),
] as [string, string, string[]][];

for (const { database, title, skip } of DATABASES) {
  describe.skipIf(skip)(`access on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    test("each route admits only its roles", async () => {
      for (const role of [...READERS, "collector"]) {
        const token = await app.createToken(role);
        for (const [method, path, allowed] of RULES) {
          const { status } = await app.api(path, { method, token });
          expect(allowed.includes(role) ? [200, 400, 404] : [403], `${role} ${path}`).toContain(status);
        }
      }
      for (const [method, path] of RULES) {
        expectProblem(await app.api(path, { method, token: null }), 401, /Sign in/);
        expectProblem(await app.api(path, { method, token: "wrong" }), 401, /unknown/);
      }
    });

    test("the set-up link makes one admin, whose session works from this site only", async () => {
      const admin = { name: "Admin", email: "Admin@audit.test", password: "a long enough phrase" };
      const token = new URL(app.setupUrl!).searchParams.get("token");
      const post = (path, body, headers = {}) => app.api(path, { token: null, body, headers });
      expectProblem(await post("/api/auth/setup", { ...admin, token: "guess" }), 403, /link/);
      const racing = await Promise.all([1, 2].map(() => post("/api/auth/setup", { ...admin, token })));
      expect(racing.map(({ status }) => status).sort()).toEqual([204, 403]);

      expectProblem(await post("/api/auth/sign-in", { ...admin, password: "wrong" }), 401, /wrong/);
      const setCookie = (await post("/api/auth/sign-in", admin)).headers.getSetCookie()[0];
      expect(setCookie).toMatch(/HttpOnly/i);
      const cookie = setCookie.split(";")[0];
      const mint = (headers) =>
        post("/api/senate/tokens", { name: "ci", role: "reader" }, { cookie, ...headers });
      expect((await mint({ origin: app.url })).status).toBe(200);
      expectProblem(await mint({ origin: "http://other.test" }), 403, /another site/);
      expectProblem(await mint({ "sec-fetch-site": "same-site" }), 403, /another site/);

      await post("/api/auth/sign-out", {}, { cookie });
      expectProblem(await mint({}), 401, /Sign in/);
    });
  });
}
