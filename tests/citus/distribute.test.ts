import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openPool } from "@/db/pool";
import { startCitus } from "../support/citus";
import { startTestConsole } from "../support/console";
import { event, EVENTS, newRun } from "../support/console-data";
import { command, contentsOf } from "../support/database";
import { query } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";

let citus: Awaited<ReturnType<typeof startCitus>>;
beforeAll(async () => void (citus = await startCitus()));
afterAll(() => citus?.stop());

const distribute = (url: string) => command(["distribute", "--shards", "4"], { DATABASE_URL: url });

/** As the manual has it, the console's role owns the database and is no superuser. */
async function createOwnedDatabase() {
  const url = await citus.createEmptyDatabase();
  const name = url.split("/").at(-1);
  await query(url, `create role ${name} login`);
  await query(url, `alter database ${name} owner to ${name}`);
  for (const worker of citus.workers)
    await query(worker.urlOf("postgres"), `alter database ${name} owner to ${name}`);
  return url.replace("//postgres@", `//${name}@`);
}

async function rowsIn(url: string) {
  const pool = openPool({ connectionString: url, max: 1 });
  return contentsOf(pool).finally(() => pool.end());
}

async function serve(url: string) {
  const app = await startTestConsole({ env: { DATABASE_URL: url } });
  onTestFinished(app.stop);
  return app;
}

const releases = readdirSync("tests/fixtures").filter((name) => /^\d/.test(name));

test.each(releases)(
  "the database of %s is distributed, backed up and restored with nothing lost",
  async (release) => {
    const fixture = (file) => join("tests/fixtures", release, file);
    const url = await createOwnedDatabase();
    expect(await command(["restore", fixture("database.backup")], { DATABASE_URL: url })).toMatchObject({
      status: 0,
    });
    const before = await rowsIn(url);
    expect(await distribute(url)).toEqual({
      status: 0,
      stdout: "Distributed 13 tables over 2 workers.\n",
      stderr: "",
    });
    expect(await rowsIn(url)).toEqual(before);
    expect((await distribute(url)).stdout).toContain("distributed already");

    const [file, copy] = [join(temporaryFolder(), "backup"), await createOwnedDatabase()];
    expect(await command(["backup", file], { DATABASE_URL: url })).toMatchObject({ status: 0, stderr: "" });
    expect(await command(["restore", file], { DATABASE_URL: copy })).toMatchObject({ status: 0 });
    expect(await distribute(copy)).toMatchObject({ status: 0 });
    expect(await rowsIn(copy)).toEqual(before);

    const app = await serve(copy);
    const { answers } = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));
    for (const [path, answer] of Object.entries(answers))
      expect((await app.api(`/api/senate/${path}`)).body, path).toMatchObject(answer);
  },
);

test("a console that takes events meanwhile loses none, and each analysis ends up on one worker", async () => {
  const url = await citus.createEmptyDatabase();
  const app = await serve(url);
  let [acknowledged, isDistributing] = [0, true];
  async function collector() {
    for (let after = 0; after < 5; after += isDistributing ? 0 : 1) {
      const reply = await app.api(EVENTS, { body: { run: newRun(), events: [event(1), event(2)] } });
      expect(reply.body).toMatchObject({ accepted: 2 });
      acknowledged += 2;
    }
  }
  const collectors = Promise.all([collector(), collector(), collector()]);
  const ended = await distribute(url).finally(() => (isDistributing = false));
  await collectors;
  expect(ended).toMatchObject({ status: 0, stderr: "" });
  expect((await app.api("/api/senate/sandbox-audit/summary")).body.total).toBe(acknowledged);

  const places = await query(
    url,
    `select nodename, sum(result::integer) as events from run_command_on_colocated_placements('run', 'sandbox_audit_event',
      'select count(*) from %s as run join %s as event on event.run_id = run.id') group by 1`,
  );
  expect(places.map(({ events }) => Number(events) > 0)).toEqual([true, true]);
  expect(places.reduce((sum, { events }) => sum + Number(events), 0)).toBe(acknowledged);
  expect(await query(url, "select pg_relation_size('sandbox_audit_event')::integer as bytes")).toEqual([
    { bytes: 0 },
  ]);
});

test("a database that cannot be distributed is refused with the cause, and left as it was", async () => {
  expect(await command(["distribute"], {})).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Set DATABASE_URL"),
  });
  await query(citus.urlOf("postgres"), "create database plain");
  const plain = citus.urlOf("plain");
  expect(await distribute(plain)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("CREATE EXTENSION citus"),
  });
  await query(plain, "create extension citus");
  expect(await distribute(plain)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("it has no worker"),
  });

  const url = await citus.createEmptyDatabase();
  await (await serve(url)).api(EVENTS, { body: { run: newRun(), events: [event(1)] } });
  const before = await rowsIn(url);
  await citus.workers[1].halt();
  onTestFinished(citus.workers[1].resume);
  expect(await distribute(url)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("No table was moved"),
  });
  expect(await rowsIn(url)).toEqual(before);
});
