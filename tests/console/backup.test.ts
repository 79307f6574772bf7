import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { databaseOn } from "@/db/client";
import { openPool } from "@/db/pool";
import { SYSTEM_ACTOR } from "@/lib/console/base/roles";
import { dumpDatabase } from "@/lib/console/operations/backup/dump";
import { changeSchema, migrateWithin, readMigrations } from "@/db/migrate";
import { verifyBackup } from "@/lib/console/operations/backup/read";
import { ingestBatch } from "@/lib/console/ingest/ingest";
import { getRun } from "@/lib/console/runs/get";
import { openDatabase } from "@/server/database";
import { INSTALLED } from "@/server/installation";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";
import { command, contentsOf, wrongRollups } from "../support/database";
import { POSTGRES, query, skipPostgres, startPostgres, type TestPostgres } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";

const RETENTION = "/api/senate/settings/retention";
const AWKWARD = ["a\nb\r\u2028\t\\N", "NULL", "", `'"{},\\`, "😀\u{10ffff}", "x".repeat(30_000)];

describe.skipIf(skipPostgres)(`backups, from the embedded database to ${POSTGRES}`, () => {
  let served: TestConsole;
  let postgres: TestPostgres;
  let file: string;
  beforeAll(async () => {
    [served, postgres] = await Promise.all([startTestConsole({ database: "embedded" }), startPostgres()]);
    file = join(served.home, "all.backup");
    const awkward = AWKWARD.map((text, n) =>
      event(n + 2, { path_or_addr: text, count: Number.MAX_SAFE_INTEGER, raw_detail: { text, n: 1e-7 } }),
    );
    const many = Array.from({ length: 3000 }, (_, n) =>
      event(n + 10, { raw_detail: { pad: "p".repeat(500) } }),
    );
    await served.api(EVENTS, { body: { run: newRun(), events: [violation(1), ...awkward, ...many] } });
    await served.api("/api/senate/policies/mine", {
      method: "PUT",
      body: { yaml: "version: 1\r\n", base_version: 0 },
    });
    await served.api(RETENTION, { method: "PUT", body: { days: 90 } });
    const made = await command(["backup", file], { SANDBOX_AUDIT_HOME: served.home });
    expect(made).toMatchObject({
      status: 0,
      stderr: "",
      stdout: expect.stringMatching(/^Backed up \S+ rows/),
    });
  });
  afterAll(() => Promise.all([served.stop(), postgres.stop()]));

  async function target() {
    const DATABASE_URL = await postgres.createEmptyDatabase();
    const pool = openPool({ connectionString: DATABASE_URL, max: 1 });
    onTestFinished(() => pool.end());
    return { env: { DATABASE_URL }, pool, ctx: { db: databaseOn(pool), actor: SYSTEM_ACTOR } };
  }
  const lines = () =>
    gunzipSync(readFileSync(file))
      .toString()
      .split(/(?<=\n)/);
  /** A change by someone who also corrects the checksum. */
  const resealed = (change) => {
    const text = change(lines().slice(0, -1).join(""));
    return gzipSync(
      `${text}${JSON.stringify({ sha256: createHash("sha256").update(text).digest("hex") })}\n`,
    );
  };
  const saved = (bytes) => {
    const path = join(temporaryFolder(), "changed.backup");
    writeFileSync(path, bytes);
    return path;
  };

  test("a file that is not whole is refused with the cause", async () => {
    const whole = readFileSync(file);
    const flipped = (at) => whole.map((byte, index) => (index === at ? byte ^ 1 : byte));
    for (const [bytes, cause] of [
      ["", /is empty/],
      ["id,name\n", /not a backup/],
      [gzipSync("some other archive"), /not a backup/],
      [whole.subarray(0, whole.length >> 1), /cut short/],
      [whole.subarray(0, -1), /cut short/],
      [gzipSync(lines().slice(0, -1).join("")), /cut short/],
      [flipped(whole.length >> 1), /damaged or altered/],
      [flipped(whole.length - 6), /damaged or altered/],
      [Buffer.concat([whole, whole]), /damaged or altered/],
      [gzipSync(lines().join("").replace('"quarantined"', '"active"')), /damaged or altered/],
      [resealed((text) => text.replace('"version":1', '"version":2')), /format 2.*Upgrade/],
    ] as const) {
      await expect(verifyBackup(saved(bytes))).rejects.toThrow(cause);
    }
  });

  test("a refused restore changes nothing", async () => {
    const home = temporaryFolder();
    const newer = saved(resealed((text) => text.replace('"migration":', '"migration":9')));
    expect(await command(["restore", newer], { SANDBOX_AUDIT_HOME: home })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/newer release/),
    });
    expect(readdirSync(home)).toEqual([]);

    const { env, pool } = await target();
    const failsLate = saved(resealed((text) => text.replace('"/data/3009"', "null")));
    expect((await command(["restore", failsLate], env)).stderr).toMatch(/not-null.*Nothing was changed/);
    expect(await contentsOf(pool)).toEqual({ sequences: [] });
    await pool.query("create table theirs (id integer)");
    expect((await command(["restore", file], env)).stderr).toMatch(/not empty: it has the table theirs/);
    expect(await contentsOf(pool)).toEqual({ theirs: [], sequences: [] });
  });

  test("a backup replaces only a backup, and leaves no draft", async () => {
    const notes = saved("my notes");
    const refused = await command(["backup", notes], { SANDBOX_AUDIT_HOME: served.home });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/is not a backup/) });
    expect(readFileSync(notes, "utf8")).toBe("my notes");
    const folder = temporaryFolder();
    expect((await command(["backup", join(folder, "b")], (await target()).env)).stderr).toMatch(
      /no console has used/,
    );
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a backup is one snapshot, whatever is written meanwhile", async () => {
    const [source, copy] = [await target(), await target()];
    await command(["restore", file], source.env);
    await source.pool.query("create table not_ours as select 1 as id");
    const reader = openPool({ connectionString: source.env.DATABASE_URL });
    let text = "";
    for await (const piece of dumpDatabase(reader)) {
      text += piece;
      if (piece.startsWith('{"table"')) await ingestBatch(source.ctx, { run: newRun(), events: [event(1)] });
    }
    await reader.end();
    expect((await command(["restore", saved(gzipSync(text))], copy.env)).stderr).toMatch(
      /not_ours.*left out/,
    );
    expect((await copy.pool.query("select event_count from run")).rows).toEqual([{ event_count: "3007" }]);
    expect(await wrongRollups(copy.pool)).toEqual([]);
  });

  test("a backup of the first schema is restored at that schema, then migrated", async () => {
    const [source, copy] = [await target(), await target()];
    await changeSchema(source.pool, (client) =>
      migrateWithin(client, readMigrations(INSTALLED.migrations).slice(0, 1)),
    );
    const { id } = newRun();
    await source.pool.query(`insert into analysis (id) values ('old');
      insert into run (analysis_id, id, sender_id, command, host, mode, started_at, finished_at, last_seq)
      values ('old', '${id}', 's', '[]', 'h', 'enforce', now(), now(), 2)`);
    const older = join(temporaryFolder(), "older.backup");
    expect((await command(["backup", older], source.env)).status).toBe(0);
    expect((await command(["restore", older], copy.env)).status).toBe(0);
    expect(await getRun(copy.ctx, id)).toMatchObject({ analysis_id: "old", incomplete_reason: "gap" });
  });

  test("retention is set through the API, and logged", async () => {
    const put = (body) => served.api(RETENTION, { method: "PUT", body });
    for (const days of [0, -1, 1.5, "30", 1e9, undefined]) expectProblem(await put({ days }), 422, /days/);
    expect((await served.api(RETENTION)).body).toEqual({ days: 90 });
    expect((await served.api(`${RETENTION}/preview?days=1`)).body).toEqual({ runs: 0, events: 0 });
    expect(lines().find((line) => line.includes("retention.changed"))).toContain(
      '\\"to\\": 90, \\"from\\": null',
    );
  });

  test("every row, sequence, index and rule arrives", async () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const { env, pool, ctx } = await target();
    expect(await command(["restore", file], env)).toMatchObject({ status: 0, stderr: "" });
    expect((await command(["restore", file], env)).stderr).toMatch(/not empty: a console has been started/);

    served.process.kill("SIGTERM");
    expect(await served.exited).toBe(0);
    expect(existsSync(join(served.home, "data", "socket"))).toBe(false);
    const embedded = await openDatabase(undefined, join(served.home, "data"), () => {});
    const original = await contentsOf(embedded.pool).finally(embedded.close);
    expect(original.sandbox_audit_event).toHaveLength(3007);
    expect(await contentsOf(pool)).toEqual(original);

    const fresh = await target();
    for (const { DATABASE_URL } of [env, fresh.env])
      await (await openDatabase(DATABASE_URL, "", () => {})).close();
    const shape = `select indexdef from pg_indexes where schemaname = 'public' union all
      select pg_get_constraintdef(oid) from pg_constraint union all select definition from pg_rules order by 1`;
    expect(await query(env.DATABASE_URL, shape)).toEqual(await query(fresh.env.DATABASE_URL, shape));
    expect(await ingestBatch(ctx, { run: newRun(), events: [violation(1)] })).toMatchObject({ accepted: 1 });
  });
});
