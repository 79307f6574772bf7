import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "@/server/database";
import { SPOOLED_FOR } from "../fixtures/sample-data";
import { signIn } from "../support/accounts";
import { startTestConsole } from "../support/console";
import { EVENTS } from "../support/console-data";
import { command, contentsOf, wrongRollups } from "../support/database";
import { seedEmptyDatabase } from "../support/empty-database";
import { POSTGRES, skipPostgres, startPostgres } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";

const releases = readdirSync("tests/fixtures").filter((name) => /^\d/.test(name));

test.each(releases)("the bundle and the profile of %s open", async (release) => {
  const fixture = (file) => join("tests/fixtures", release, file);
  const env = { SANDBOX_AUDIT_HOME: temporaryFolder() };
  const verify = ["evidence", "verify", "--key", fixture("keys.json"), fixture("run.bundle.jsonl")];
  expect(await command(verify, env)).toMatchObject({ status: 0, stderr: "" });
  const { run_id: id } = JSON.parse(readFileSync(fixture("profile.json"), "utf8"));
  expect(await command(["evidence", "report", fixture("profile.json")], env)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(id),
  });
});

describe.each(releases)("the stored data of %s", (release) => {
  const fixture = (file) => join("tests/fixtures", release, file);
  const {
    token,
    user,
    rows,
    answers,
    spooled,
    held = [],
  } = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));

  async function expectEveryRow(home, url?) {
    const { pool, close } = await openDatabase(url, join(home, "data"), () => {});
    try {
      const counts = Object.entries(await contentsOf(pool)).map(([table, { length }]) => [table, length]);
      expect(Object.fromEntries(counts)).toMatchObject(rows);
      expect(await wrongRollups(pool)).toEqual([]);
    } finally {
      await close();
    }
  }

  async function expectWorkingConsole(home, env = {}) {
    const served = await startTestConsole({ home, env });
    onTestFinished(served.stop);
    const get = async (path) => (await served.api(`/api/senate/${path}`)).body;
    for (const [path, answer] of Object.entries(answers)) expect(await get(path), path).toMatchObject(answer);
    expect((await signIn(served, user.email, user.password)).status).toBe(204);

    cpSync(fixture("spool"), join(home, "spool"), { recursive: true });
    const collector = { SANDBOX_AUDIT_HOME: home, SANDBOX_AUDIT_URL: served.url, SANDBOX_AUDIT_TOKEN: token };
    expect(await command(["flush", "--from", SPOOLED_FOR], collector)).toMatchObject({ status: 0 });
    for (const { id, outcome, events } of spooled) {
      expect(await get(`runs/${id}`)).toMatchObject({ outcome, missing_events: 0 });
      const after = answers["sandbox-audit/events/feed"].cursor;
      const { body } = await served.api(`${EVENTS}/feed?run_id=${id}&after=${after}`);
      expect(body.events.sort((a, b) => a.seq - b.seq).slice(0, events.length)).toMatchObject(events);
    }
  }

  test("its embedded database opens whole, and takes its spool", async () => {
    const home = temporaryFolder();
    mkdirSync(join(home, "data"));
    const input = brotliDecompressSync(readFileSync(fixture("database.tar.br")));
    execFileSync("tar", ["-x", "--no-same-owner", "-C", join(home, "data")], { input });
    await expectEveryRow(home);
    await expectWorkingConsole(home);
  });

  test.each<string>(held)("its hold on %s still refuses a run", async (analysis) => {
    const home = temporaryFolder();
    cpSync(fixture("holds"), join(home, "spool"), { recursive: true });
    const args = [
      "run",
      "--offline",
      "--scratch",
      temporaryFolder(),
      "--analysis-id",
      analysis,
      "--",
      "true",
    ];
    expect(
      await command(args, { SANDBOX_AUDIT_HOME: home, HOME: temporaryFolder(), PATH: "/usr/bin:/bin" }),
    ).toMatchObject({
      status: 123,
      stderr: expect.stringContaining("quarantined"),
    });
  });

  test("its backup restores into the embedded database", async () => {
    const home = temporaryFolder();
    await seedEmptyDatabase(home);
    const restored = await command(["restore", fixture("database.backup")], { SANDBOX_AUDIT_HOME: home });
    expect(restored).toMatchObject({ status: 0, stderr: "" });
    await expectEveryRow(home);
  });

  test.skipIf(skipPostgres)(`its backup restores into ${POSTGRES}, which takes its spool`, async () => {
    const [home, postgres] = [temporaryFolder(), await startPostgres()];
    onTestFinished(postgres.stop);
    const env = { DATABASE_URL: await postgres.createEmptyDatabase() };
    expect(await command(["restore", fixture("database.backup")], env)).toMatchObject({
      status: 0,
      stderr: "",
    });
    await expectEveryRow(home, env.DATABASE_URL);
    await expectWorkingConsole(home, env);
  });
});
