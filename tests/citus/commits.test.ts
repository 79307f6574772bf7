/** A transaction that spans nodes commits on each at a different moment. Readers must never act on half of one. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startCitus } from "../support/citus";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, newRun, violation } from "../support/console-data";
import { command } from "../support/database";
import { query } from "../support/postgres";
import { temporaryFolder } from "../support/temporary-folder";

let citus: Awaited<ReturnType<typeof startCitus>>;
let app: TestConsole;
let [url, name] = ["", ""];
beforeAll(async () => {
  citus = await startCitus({ settings: ["citus.recover_2pc_interval=-1"] });
  url = await citus.createDatabase();
  name = url.split("/").at(-1)!;
  app = await startTestConsole({ env: { DATABASE_URL: url } });
});
afterAll(async () => {
  await app?.stop();
  await citus?.stop();
});

const send = (run, events) => app.api(EVENTS, { body: { run, events } });
const onWorkers = async (text) =>
  (await Promise.all(citus.workers.map((worker) => query(worker.urlOf(name), text)))).flat();

async function holdCommits(isHeld: boolean) {
  // A coordinator that waits for a standby stops between the two phases of a commit.
  const standby = isHeld ? "absent" : "";
  writeFileSync(
    join(citus.folder, "data/postgresql.auto.conf"),
    `synchronous_standby_names = '${standby}'\n`,
  );
  await query(url, "select pg_reload_conf()");
  await vi.waitUntil(
    async () => (await query(url, "show synchronous_standby_names"))[0].synchronous_standby_names === standby,
  );
}

/** Leaves the request's transaction committed on the coordinator, and only prepared on the workers. */
async function cutWorkersOffDuring<Reply>(request: () => Promise<Reply>) {
  await holdCommits(true);
  const reply = request();
  await vi.waitUntil(
    async () => (await query(url, "select from pg_stat_activity where wait_event = 'SyncRep'")).length,
    20_000,
  );
  await onWorkers(
    "select pg_terminate_backend(pid, 5000) from pg_stat_activity where query like 'PREPARE TRANSACTION%'",
  );
  await holdCommits(false);
  const answer = await reply;
  expect(await onWorkers("select from pg_prepared_xacts")).not.toEqual([]);
  return answer;
}
const recover = () => query(url, "select recover_prepared_transactions()");

test("the feed passes over no batch whose position a worker has yet to commit", async () => {
  const { cursor } = (await app.api(`${EVENTS}/feed?after=now`)).body;
  const runs = Array.from({ length: 12 }, () => newRun());
  for (const run of runs) await send(run, [event(1)]);
  const read = () => app.api(`${EVENTS}/feed?after=${cursor}`);
  expect((await cutWorkersOffDuring(read)).status).toBe(503);
  expect((await read()).status).toBe(503);
  await recover();
  expect((await read()).body.events.map(({ run_id }) => run_id)).toEqual(runs.map(({ id }) => id));
});

test("no collector is given a new version of the holds with the old list", async () => {
  const holds = () => app.api("/api/senate/holds");
  await cutWorkersOffDuring(() => send(newRun(), [violation(1)]));
  expect((await holds()).status).toBe(503);
  await recover();
  expect((await holds()).body.held.quarantined).toHaveLength(1);
});

test("a tail misses nothing while both workers commit", async () => {
  let { cursor } = (await app.api(`${EVENTS}/feed?after=now`)).body;
  const [sent, seen]: string[][] = [[], []];
  async function collector() {
    const run = newRun();
    for (let seq = 1; seq <= 25; seq++) {
      expect((await send(run, [event(seq)])).status).toBeLessThan(300);
      sent.push(`${run.id} ${seq}`);
    }
  }
  async function poll() {
    const { body } = await app.api(`${EVENTS}/feed?after=${cursor}`);
    seen.push(...body.events.map(({ run_id, seq }) => `${run_id} ${seq}`));
    cursor = body.cursor;
  }
  let isSending = true;
  const sending = Promise.all(Array.from({ length: 12 }, collector)).finally(() => (isSending = false));
  const otherReader = async () => {
    while (isSending) await app.api(`${EVENTS}/feed?after=now`);
  };
  const tail = async () => {
    while (isSending) await poll();
  };
  await Promise.all([sending, otherReader(), otherReader(), tail()]);
  await poll();
  expect(seen.sort()).toEqual(sent.sort());
});

test("a backup taken during quarantines has each task with its events and its entry in the log", async () => {
  const file = join(temporaryFolder(), "backup");
  let isBackingUp = true;
  const quarantining = async () => {
    while (isBackingUp) await send(newRun(), [violation(1)]);
  };
  const load = Promise.all([quarantining(), quarantining(), quarantining()]);
  const made = await command(["backup", file], { DATABASE_URL: url }).finally(() => (isBackingUp = false));
  await load;
  expect(made).toMatchObject({ status: 0, stderr: "" });

  const copy = await citus.createEmptyDatabase();
  expect(await command(["restore", file], { DATABASE_URL: copy })).toMatchObject({ status: 0 });
  const [counts] = await query(
    copy,
    `select (select count(*) from review_task) as tasks,
      (select count(*) from action_log where action = 'review.opened') as logged,
      (select count(*) from sandbox_audit_event where severity = 'high') as violations`,
  );
  expect(Number(counts.tasks)).toBeGreaterThan(1);
  expect(counts).toEqual({ tasks: counts.tasks, logged: counts.tasks, violations: counts.tasks });
});

test("the console is unhealthy while a worker is down, and well again when it is back", async () => {
  await citus.workers[0].halt();
  expect((await app.api("/api/health")).status).toBe(503);
  await citus.workers[0].resume();
  await expect.poll(async () => (await app.api("/api/health")).status, { timeout: 30_000 }).toBe(200);
});
