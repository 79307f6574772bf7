/** Webhooks of the built console, through crashes and a restore. */
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { startTestConsole } from "../support/console";
import { EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { command } from "../support/database";
import { POSTGRES, query, skipPostgres, startPostgres } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";
import { SECRET_PATH, startReceiver } from "../support/webhook-receiver";

const WEBHOOKS = "/api/senate/webhooks";
const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 50 });

test.skipIf(skipPostgres)(
  `a delivery outlives its receiver's outage, kill -9 and a restore, with the same id, on ${POSTGRES}`,
  async () => {
    const [postgres, receiver] = await Promise.all([startPostgres(), startReceiver()]);
    onTestFinished(postgres.stop);
    onTestFinished(receiver.stop);
    const serve = async (env) => {
      const app = await startTestConsole({ env });
      onTestFinished(app.stop);
      return app;
    };
    const env = { DATABASE_URL: await postgres.createDatabase() };
    const first = await serve(env);
    const settings = { name: "SIEM", url: receiver.url };
    expectProblem(
      await first.api(WEBHOOKS, { body: settings }),
      422,
      /url: 127.0.0.1 is an internal address/,
    );
    const created = await first.api(WEBHOOKS, { body: { ...settings, allow_internal: true } });
    const { id, secret } = created.body;
    const path = `${WEBHOOKS}/${id}`;
    expectProblem(await first.api(path, { method: "PATCH", body: { enable: false } }), 422, /enable/);
    await first.api(path, { method: "PATCH", body: { name: "SIEM", url: `${receiver.url}?v=2` } });
    const latest = async (app) => (await app.api(`${path}/deliveries`)).body.deliveries[0];

    receiver.stop();
    await first.api(EVENTS, { body: { run: newRun(), events: [violation(1)] } });
    await until(async () => (await latest(first)).attempts.length > 0);
    const queued = await latest(first);
    expect(queued.attempts[0]).toMatchObject({ result: "unreachable", error: "The connection was refused." });
    const { body: metrics } = await first.api("/metrics");
    expect(metrics).toMatch(/^sandbox_audit_webhook_attempts_total\{result="unreachable"\} [1-9]/m);
    expect(metrics).toMatch(/^sandbox_audit_webhook_pending 1$/m);
    expect(first.output()).toMatch(new RegExp(`"warn".*attempt failed.*${queued.id}.*unreachable`));

    // Killed while the receiver has the request and has not answered.
    receiver.answer = () => {};
    await receiver.start();
    await first.api(`${path}/deliveries/${queued.id}/redeliver`, { method: "POST" });
    await until(() => receiver.requests.length > 0);
    const shown = [await first.api(WEBHOOKS), await first.api("/senate/settings"), await latest(first)];
    first.process.kill("SIGKILL");
    await first.exited;

    const file = join(temporaryFolder(), "audit.backup");
    expect(await command(["backup", file], env)).toMatchObject({ status: 0 });
    const copy = { DATABASE_URL: await postgres.createEmptyDatabase() };
    expect(await command(["restore", file], copy)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("SANDBOX_AUDIT_WEBHOOKS=off"),
    });

    receiver.answer = (response) => response.end();
    for (const { DATABASE_URL } of [env, copy]) {
      // Spares the test the wait for the dead console's claim.
      await query(DATABASE_URL, "update webhook set held_until = held_until - interval '30 seconds'");
    }
    const [restarted, restored] = await Promise.all([serve(env), serve(copy)]);
    for (const app of [restarted, restored])
      await until(async () => (await latest(app)).status === "delivered");
    expect(receiver.ids()).toEqual([queued.id, queued.id, queued.id]);
    for (const { body, headers } of receiver.requests) {
      expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "analysis.quarantined" });
    }

    expect((await restarted.api(`${path}/test`, { method: "POST" })).body.status).toBe("delivered");
    const replaced = (await restarted.api(`${path}/secret`, { body: {} })).body.secret;
    await restarted.api(path, { method: "DELETE" });
    expectProblem(await restarted.api(path), 404, /no such webhook/);
    const actions = await query(
      env.DATABASE_URL,
      `select action, detail from action_log where subject_id = '${id}' order by id`,
    );
    expect(actions.map(({ action }) => action.replace("webhook.", ""))).toEqual(
      "created changed redelivered tested secret_replaced removed".split(" "),
    );
    expect(actions[1].detail).toEqual({ name: "SIEM", url_changed: true });
    const logged = JSON.stringify([actions, first.output(), restarted.output()]);
    expect(logged).not.toContain(`:${receiver.port}`);
    for (const hidden of [SECRET_PATH, secret, replaced]) {
      expect(logged + JSON.stringify(shown)).not.toContain(hidden);
    }
  },
);
