import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { invite, signIn, useLink } from "../support/accounts";
import { startTestConsole, type TestConsoleOptions } from "../support/console";
import { seedEmptyDatabase } from "../support/empty-database";
import { POSTGRES, skipPostgres } from "../support/postgres";

async function start(options: TestConsoleOptions) {
  const app = await startTestConsole(options);
  onTestFinished(() => app.stop());
  return app;
}

const reset = (email: string, env: Record<string, string>) =>
  spawnSync(process.execPath, ["dist/cli.js", "reset-password", email], { env, encoding: "utf8" });

test("the embedded database gives a link whether or not its console is running", async () => {
  const home = mkdtempSync(join(tmpdir(), "audit-reset-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const env = { SANDBOX_AUDIT_HOME: home };
  const door = join(home, "data", "running.json");
  expect(reset("a@console.test", env)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/no database in/),
  });

  await seedEmptyDatabase(home);
  const first = await start({ home });
  expect(statSync(door).mode & 0o777).toBe(0o600);
  const { email } = await invite(first, "admin");
  expect(reset("typo@console.test", env)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`The admins are: ${email}`),
  });
  expect((await useLink(first, reset(email.toUpperCase(), env).stdout)).status).toBe(204);

  first.process.kill("SIGKILL");
  await first.exited;
  const whileDown = reset(email, env);
  expect(whileDown).toMatchObject({ status: 0, stderr: expect.stringMatching(/Start the console/) });
  const second = await start({ home });
  await useLink(second, whileDown.stdout, "another long password");
  expect((await signIn(second, email, "another long password")).status).toBe(204);
  await second.stop();
  expect(existsSync(door)).toBe(false);
});

test.skipIf(skipPostgres)(`${POSTGRES} gives a link directly`, async () => {
  const app = await start({ database: "postgres" });
  const { email } = await invite(app, "reader");
  const { stdout } = reset(email, { SANDBOX_AUDIT_HOME: app.home, DATABASE_URL: app.databaseUrl! });
  expect(stdout).toContain(`${app.url}/set-password?token=`);
  expect((await useLink(app, stdout)).status).toBe(204);
});
