import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startTestConsole, type TestConsoleOptions } from "../support/console";
import { event, EVENTS, expectProblem, newRun } from "../support/console-data";
import { seedEmptyDatabase } from "../support/empty-database";
import { POSTGRES, query, skipPostgres, startPostgres } from "../support/postgres";

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "audit-serve-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  return home;
}

async function start(options: TestConsoleOptions) {
  const app = await startTestConsole(options);
  onTestFinished(() => app.stop());
  return app;
}

test("a console in a deep folder shuts out a second, and survives kill -9 with its data and token", async () => {
  const home = join(newHome(), "deep".repeat(40));
  const file = join(home, "config", "config.json");
  await seedEmptyDatabase(home);
  const first = await start({ home });
  const { token, url } = JSON.parse(readFileSync(file, "utf8"));
  expect([url, statSync(file).mode & 0o777]).toEqual([first.url, 0o600]);
  const body = { run: newRun(), events: [event(1)] };
  await first.api(EVENTS, { token, body });

  await expect(start({ home })).rejects.toThrow(/with 2: .*another console is using it/);
  await expect(start({ args: ["--port", new URL(url).port] })).rejects.toThrow(/with 2: .*port is in use/);

  first.process.kill("SIGKILL");
  const second = await start({ home });
  expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({ token, url: second.url });
  expect((await second.api(EVENTS, { token, body })).body).toMatchObject({ accepted: 0, duplicates: 1 });
  await second.stop();
  expect(await second.exited).toBe(0);
});

test("a config written by hand is left alone, and links use the public URL", async () => {
  const home = newHome();
  const file = join(home, "config", "config.json");
  const config = '{"url": "https://central.test", "token": "mine"}';
  mkdirSync(join(home, "config"));
  writeFileSync(file, config);
  await seedEmptyDatabase(home);
  const app = await start({ home, env: { SANDBOX_AUDIT_PUBLIC_URL: "https://audit.test" } });
  expect(readFileSync(file, "utf8")).toBe(config);
  expect(app.output()).toMatch(/left as it is/);
  expect(app.setupUrl).toMatch(/^https:\/\/audit.test\/setup/);
});

test.each([
  [{ args: ["--port", "http"] }, /A port is a number/],
  [{ args: ["--data-dir", join(import.meta.filename, "data")] }, /as the data folder/],
  [{ env: { SANDBOX_AUDIT_ADMIN_TOKEN: "short" } }, /at least 32/],
  [{ env: { DATABASE_URL: "mysql://db.test" } }, /must look like postgres/],
])("bad set-up %j is named", async (options, cause) => {
  const { message } = await start(options).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toMatch(/\n\s+at /);
});

test.skipIf(skipPostgres)(`replicas start together on ${POSTGRES}, and outlast its restart`, async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const env = { DATABASE_URL: await postgres.createDatabase() };
  const [one, two] = await Promise.all([start({ env }), start({ env })]);
  const token = await one.createToken("reader");
  expect(JSON.stringify(await query(env.DATABASE_URL, "select * from api_token, action_log"))).not.toContain(
    token,
  );

  await postgres.halt();
  expectProblem(await two.api("/api/health"), 503, /database is unavailable/);
  expectProblem(await two.api(EVENTS, { token }), 503, /database is unavailable/);
  await expect(start({ env })).rejects.toThrow(
    /with 2: .*Cannot open the database that DATABASE_URL names: connect/,
  );
  await postgres.resume();
  expect((await two.api(EVENTS, { token })).status).toBe(200);
});
