import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { changeUser, cookieOf, invite, newUser, PASSWORD, signIn, useLink, USERS } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { USUAL_DATABASES, event, EVENTS, expectProblem, newRun } from "../support/console-data";

const TOKENS = "/api/senate/tokens";
const statuses = (replies: { status: number }[]) => replies.map(({ status }) => status).sort();

for (const { database, title, skip } of USUAL_DATABASES) {
  describe.skipIf(skip)(`settings on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    const newToken = async (name: string) =>
      (await app.api(TOKENS, { body: { name, role: "collector" } })).body;
    const revoke = (id: string) => app.api(`${TOKENS}/${id}`, { method: "DELETE" });

    test("the set-up link makes one admin, and the last admin cannot be removed", async () => {
      const early = await invite(app, "reader");
      const token = new URL(app.setupUrl!).searchParams.get("token");
      const admin = { token, name: "Admin", email: "Admin@audit.test", password: PASSWORD };
      const setUp = (fields = {}) =>
        app.api("/api/auth/setup", { token: null, body: { ...admin, ...fields } });
      expectProblem(await setUp({ token: "guess" }), 403, /link/);
      expectProblem(await setUp({ email: early.email }), 409, /already a user/);
      expect(statuses(await Promise.all([setUp(), setUp()]))).toEqual([204, 403]);
      expect((await signIn(app, admin.email)).headers.getSetCookie()[0]).toMatch(/HttpOnly/i);

      const [first] = (await app.api(USERS)).body.users;
      await invite(app, "admin");
      expectProblem(await changeUser(app, first.id, { role: "reviewer" }), 409, /last admin/);
      expectProblem(await changeUser(app, first.id, { disabled: true }), 409, /last admin/);

      const second = await newUser(app, "admin");
      const racing = [
        changeUser(app, first.id, { disabled: true }),
        changeUser(app, second.id, { role: "reader" }),
      ];
      expect(statuses(await Promise.all(racing))).toEqual([200, 409]);
    });

    test("an invitation works once, and a newer one replaces it", async () => {
      const { id, email, link: old } = await invite(app, "reviewer");
      const again = (fields = {}) =>
        app.api(USERS, { body: { name: "A", email: email.toUpperCase(), role: "reader", ...fields } });
      expectProblem(await again(), 409, /already a user/);
      expectProblem(await again({ role: "collector" }), 422, /role/);
      expectProblem(await signIn(app, email), 401, /wrong/);

      const { link } = (await app.api(`${USERS}/${id}/password-link`, { method: "POST" })).body;
      expectProblem(await useLink(app, old), 403, /wrong, used or expired/);
      expectProblem(await useLink(app, link, "short"), 422, /at least 12/);
      expect(statuses(await Promise.all([useLink(app, link), useLink(app, link)]))).toEqual([204, 403]);
      expect((await app.api(USERS)).body.users).toContainEqual(
        expect.objectContaining({ id, role: "reviewer", status: "active" }),
      );
    });

    test("a new role and disabling hold from the next request", async () => {
      const { id, email, session } = await newUser(app, "reader");
      const reset = () => app.api(`${USERS}/${id}/password-link`, { method: "POST" });
      await changeUser(app, id, { role: "admin" });
      expect((await app.api(USERS, session)).status).toBe(200);
      await changeUser(app, id, { role: "reader" });
      expect((await app.api(USERS, session)).status).toBe(403);

      expect((await changeUser(app, id, { disabled: true })).body).toMatchObject({ status: "disabled" });
      expect((await app.api(EVENTS, session)).status).toBe(401);
      expectProblem(await signIn(app, email), 403, /disabled/);
      expectProblem(await signIn(app, email, "a guess"), 401, /wrong/);
      expectProblem(await reset(), 409, /disabled/);

      await changeUser(app, id, { disabled: false });
      expect((await app.api(EVENTS, session)).status).toBe(401);
      expect((await signIn(app, email)).status).toBe(204);
      const { link } = (await reset()).body;
      await changeUser(app, id, { disabled: true });
      expectProblem(await useLink(app, link), 403, /link/);
      expectProblem(await changeUser(app, id, { disable: true }), 422, /disable/);
      expectProblem(await changeUser(app, "%00", { disabled: true }), 404, /no such user/);
    });

    test("links that an admin issued end when that admin is demoted", async () => {
      const [admin, other] = [await newUser(app, "admin"), await newUser(app, "admin")];
      const { link } = (
        await app.api(`${USERS}/${other.id}/password-link`, { method: "POST", ...admin.session })
      ).body;
      await changeUser(app, admin.id, { role: "reviewer" });
      expect((await useLink(app, link)).status).toBe(403);
    });

    test("a reset replaces the password and ends the other sessions", async () => {
      const { id, email, session } = await newUser(app, "reader");
      const { link } = (await app.api(`${USERS}/${id}/password-link`, { method: "POST" })).body;
      const cookie = cookieOf(await useLink(app, link, "another long password"));
      expect((await app.api(EVENTS, { token: null, headers: { cookie } })).status).toBe(200);
      expect((await app.api(EVENTS, session)).status).toBe(401);
      expect((await signIn(app, email)).status).toBe(401);
    });

    test("a token shows its maker and last use, never itself, and stops when revoked", async () => {
      const { id, token } = await newToken("worker");
      const listed = async () => (await app.api(TOKENS)).body.tokens.find((other) => other.id === id);
      expect(await listed()).toEqual({
        id,
        name: "worker",
        role: "collector",
        created_at: expect.any(String),
        created_by: "SANDBOX_AUDIT_ADMIN_TOKEN",
        last_used_at: null,
        revoked_at: null,
      });
      const send = () => app.api(EVENTS, { token, body: { run: newRun(), events: [] } });
      await send();
      expect((await listed()).last_used_at).toEqual(expect.any(String));
      const { revoked_at } = (await revoke(id)).body;
      expectProblem(await send(), 401, /revoked/);
      expect((await revoke(id)).body.revoked_at).toBe(revoked_at);
      expectProblem(await revoke("nonsense"), 404, /no such token/);
    });

    test("a run passes to one other token once its own is revoked", async () => {
      const [old, next, third] = [await newToken("old"), await newToken("next"), await newToken("third")];
      const run = newRun();
      const send = ({ token }, seq: number) =>
        app.api(EVENTS, { token, body: { run, events: [event(seq)] } });
      await send(old, 1);
      expectProblem(await send(next, 2), 403, /another token/);
      await revoke(old.id);
      expect((await send(next, 2)).body).toMatchObject({ accepted: 1 });
      expectProblem(await send(third, 3), 403, /another token/);
    });

    test("a revoked token's finished run takes only the events that it lacks", async () => {
      const [old, next] = [await newToken("old"), await newToken("next")];
      const ended = { finished_at: new Date().toISOString(), last_seq: 2 };
      const [whole, gapped] = [newRun(ended), newRun(ended)];
      const send = ({ token }, run, ...places: number[]) =>
        app.api(EVENTS, { token, body: { run, events: places.map((seq) => event(seq)) } });
      await send(old, whole, 1, 2);
      await send(old, gapped, 2);
      await revoke(old.id);

      expect((await send(next, gapped, 1)).body).toMatchObject({ accepted: 1 });
      const resent = await send(next, { ...whole, labels: { added: "later" } }, 1, 2);
      expect(resent.body).toMatchObject({ accepted: 0, duplicates: 2 });
      expectProblem(await send(next, whole, 2, 3), 403, /lacks no event/);
      const { body: stored } = await app.api(`/api/senate/runs/${whole.id}`);
      expect(stored.event_count).toBe(2);
      expect(stored.labels).toEqual({});
    });

    test("a host shows its newest version, and a heartbeat of an old run as contact", async () => {
      const { token } = await newToken("fleet");
      const send = (run) => app.api(EVENTS, { token, body: { run, events: [] } });
      const long = newRun({ host: "a.test", collector_version: "0.1.0" });
      await send(long);
      await send(newRun({ host: "a.test", collector_version: "0.2.0" }));
      await app.api(EVENTS, { body: { run: newRun({ host: "b.test" }), events: [] } });
      await send(long);
      expect((await app.api("/api/senate/collectors")).body.collectors.slice(0, 2)).toMatchObject([
        { host: "a.test", version: "0.2.0", token_name: "fleet", token_revoked: false },
        { host: "b.test", version: null, token_name: "SANDBOX_AUDIT_ADMIN_TOKEN" },
      ]);
    });
  });
}
