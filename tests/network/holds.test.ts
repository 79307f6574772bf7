// A hold ends only when the console has stored that very stop and a person has released it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { tryLock } from "@/lib/node/system/lock";
import { SPOOLED_FOR } from "../fixtures/sample-data";
import { startTestConsole, type TestConsole } from "../support/console";
import { seedEmptyDatabase } from "../support/empty-database";
import { assertOnlyLoopback } from "../support/namespace";
import { makeSandbox } from "../support/sandbox";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

const PATIENCE = { timeout: 90_000, interval: 100 };
const REFUSED = { status: 123, stdout: "" };
const RAN = { status: 0, stdout: "ran\n" };

function smallDisk(size: string) {
  const disk = temporaryFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${size}`, "tmpfs", disk]);
  onTestFinished(() => void execFileSync("umount", ["--lazy", disk]));
  return disk;
}

function fill(file: string) {
  expect(() => writeFileSync(file, Buffer.alloc(200 << 20))).toThrow("ENOSPC");
}

async function sendersEnded(home: string) {
  for (const name of readdirSync(join(home, "spool")).filter((each) => /^sender.*lock$/.test(each)))
    await vi.waitFor(() => closeSync(tryLock(join(home, "spool", name))!), PATIENCE);
}

/** A machine whose collectors find its own console as they do by default. Each start is on another port. */
async function makeMachine(home = temporaryFolder()) {
  const box = makeSandbox();
  await seedEmptyDatabase(home);
  const env = { SANDBOX_AUDIT_HOME: home, TMPDIR: box.outside };
  let served: TestConsole;
  onTestFinished(() => served?.stop());
  const get = async (path: string, body?: unknown) =>
    (await served.api(`/api/senate/${path}`, { body })).body;
  const settings = (analysis: string, more = {}) => ({
    online: true,
    env: { ...env, ...more },
    flags: ["--analysis-id", analysis],
  });
  return {
    box,
    home,
    get,
    settings,
    up: async (...args: string[]) => (served = await startTestConsole({ home, args })),
    down: () => served.stop(),
    run: (analysis: string, script = "echo ran", more = {}) => box.run(script, settings(analysis, more)),
    command: (...args: string[]) => box.command(args, { env }),
    tasksOf: async (analysis: string) => (await get(`reviews?analysis_id=${analysis}`)).reviews,
  };
}

test(
  "a stop goes ahead of a backlog when the console returns on another port, with no further command",
  { timeout: 300_000 },
  async () => {
    const { box, home, up, down, run, get, tasksOf } = await makeMachine();
    await up().then(down);
    const sending = { SANDBOX_AUDIT_SENDER: "on" };
    const flood = await run("flood", "seq -f missing-%g 50000 | xargs cat 2>/dev/null; true", sending);
    expect(flood.stderr).toContain("being sent in the background");
    await run("thief", `cat ${box.key}`, sending);
    expect(await run("thief")).toMatchObject(REFUSED);

    await up();
    const returnedAt = Date.now();
    await vi.waitFor(async () => expect(await tasksOf("thief")).toHaveLength(1), PATIENCE);
    console.log(`The task appeared ${Date.now() - returnedAt} ms after the console's return.`);
    expect((await get(`runs/${flood.result.run_id}`)).event_count ?? 0).toBeLessThan(flood.events.length);
    expect(await run("thief")).toMatchObject(REFUSED);

    // The sender ends once all is delivered.
    await sendersEnded(home);
    expect(await get(`runs/${flood.result.run_id}`)).toMatchObject({
      event_count: flood.events.length,
      incomplete: false,
    });
  },
);

test("any contact brings a reviewer's quarantine and a release to this machine", async () => {
  const { box, home, up, down, run, get, tasksOf, command } = await makeMachine();
  await up();
  await run("doubted");
  await run("thief", `cat ${box.key}`);
  await get("analyses/doubted/quarantine", { reason: "Doubtful." });
  await get(`reviews/${(await tasksOf("thief"))[0].id}/verdict`, { verdict: "benign" });
  await run("other");
  const { version, held } = await get("holds");
  expect([held.quarantined.length, (await get(`holds?version=${version}`)).held]).toEqual([1, null]);

  await down();
  expect(await run("doubted")).toMatchObject({ ...REFUSED, stderr: expect.stringContaining("last word") });
  expect(await run("thief")).toMatchObject(RAN);
  expect(readdirSync(join(home, "spool/stops"))).toEqual([]);

  const [{ id, held_analyses }] = JSON.parse((await command("consoles", "list", "--json")).stdout);
  expect(held_analyses).toBe(1);
  expect((await command("consoles", "forget", id)).status).toBe(0);
  expect(await run("doubted")).toMatchObject(RAN);
});

test("a backup keeps the console's identity, and a stop that it lacks opens its task again", async () => {
  const { box, home, up, down, run, get, tasksOf, command } = await makeMachine();
  await up();
  const { console_id } = await get("holds");
  const backup = join(box.outside, "backup");
  await command("backup", backup);
  await run("thief", `cat ${box.key}`);
  await down();
  rmSync(join(home, "data/database"), { recursive: true });
  await seedEmptyDatabase(home);
  expect((await command("restore", backup)).status).toBe(0);

  await up();
  expect(await get("holds")).toMatchObject({ console_id, held: { quarantined: [] } });
  expect(await run("thief")).toMatchObject(REFUSED);
  expect(await tasksOf("thief")).toHaveLength(1);
});

test("a new console at the same URL neither gets nor ends the old one's stops, until the user says which", async () => {
  const { box, home, up, down, run, tasksOf, command } = await makeMachine();
  const { url } = await up();
  await run("first");
  await down();
  await run("thief", `cat ${box.key}`);
  rmSync(join(home, "data"), { recursive: true });
  await seedEmptyDatabase(home);
  await up("--port", new URL(url).port);

  // On a busy machine, a console that has just started can miss the first run's deadline.
  await expect
    .poll(() => run("thief"), PATIENCE)
    .toMatchObject({
      ...REFUSED,
      stderr: expect.stringContaining("consoles forget"),
    });
  expect([(await command("flush")).status, await tasksOf("thief")]).toEqual([1, []]);
  expect((await command("flush", "--from", url)).status).toBe(0);
  expect(await tasksOf("thief")).toHaveLength(1);
  await down();
  expect(await run("thief")).toMatchObject(REFUSED);
});

test("a killed collector's run is ended as cut short, and its folders are removed", async () => {
  const { box, up, get, settings, command } = await makeMachine();
  await up();
  const job = box.start("echo private > $TMPDIR/x; touch ready; sleep 60", settings("killed"));
  await vi.waitFor(
    async () =>
      expect([existsSync(join(box.scratch, "ready")), (await get("runs")).runs.length]).toEqual([true, 1]),
    PATIENCE,
  );
  job.child.kill("SIGKILL");
  await job.closed;
  expect((await command("flush")).status).toBe(0);
  expect((await get("runs")).runs).toMatchObject([{ status: "finished", incomplete_reason: "cut_short" }]);
  expect(readdirSync(box.outside)).toEqual([]);
});

test("a job does not start without room for its stop, and one that fills the disk cannot lose it", async () => {
  const { box, home, up, down, run, tasksOf, settings } = await makeMachine(smallDisk("120m"));
  await up().then(down);
  const job = box.start(
    `touch ready; while [ ! -e go ]; do sleep 0.05; done; cat ${box.key}`,
    settings("thief"),
  );
  await vi.waitFor(() => expect(readdirSync(box.scratch)).toContain("ready"), PATIENCE);
  fill(join(home, "filler"));
  expect(await run("other")).toMatchObject({
    status: 125,
    stdout: "",
    stderr: expect.stringContaining("ENOSPC"),
  });
  box.write("go", "");
  await job.closed;

  for (const name of readdirSync(join(home, "spool")))
    if (name.startsWith("run-")) rmSync(join(home, "spool", name), { recursive: true });
  rmSync(join(home, "filler"));
  await up();
  expect(await run("thief")).toMatchObject(REFUSED);
  expect(await tasksOf("thief")).toHaveLength(1);
});

test("the embedded database says that its disk is full, and recovers when there is room", async () => {
  const disk = smallDisk("120m");
  const { up, run, get, command } = await makeMachine();
  await seedEmptyDatabase(disk);
  const served = await up("--data-dir", join(disk, "data"));
  const health = async () => (await served.api("/api/health")).body;
  fill(join(disk, "filler"));
  const waiting = await run("waiting");
  expect(waiting).toMatchObject({ ...RAN, stderr: expect.stringContaining("disk is full") });
  expect(await health()).toMatchObject({ status: 503, detail: expect.stringContaining("disk is full") });
  expect((await served.api("/senate/runs")).body).toContain("disk is full");

  // An admin's write is let through, and here the database itself runs out.
  const yaml = `version: 1\n${Array.from({ length: 9000 }, () => `# ${crypto.randomUUID()}\n`).join("")}`;
  const saved = await served.api("/api/senate/policies/large", {
    method: "PUT",
    body: { yaml, base_version: 0 },
  });
  expect(saved.status).toBe(503);
  await vi.waitFor(async () => expect((await served.api("/senate/runs")).status).toBe(503), PATIENCE);
  expect(served.output()).toMatch(/"level":"error".*disk is full/);

  rmSync(join(disk, "filler"));
  expect((await command("flush", "--wait", "1m")).status).toBe(0);
  expect(await health()).toEqual({ status: "ok" });
  expect(await get(`runs/${waiting.result.run_id}`)).toMatchObject({ event_count: waiting.events.length });
  expect(await get("settings/storage")).toMatchObject({ state: "low", total_bytes: 120 << 20 });
});

test("a hold that 0.1 left lasts until its stop has a task and is released", async () => {
  const { home, up, run, get, tasksOf, command } = await makeMachine();
  const spool = join(home, "spool");
  cpSync("tests/fixtures/0.1/spool", spool, { recursive: true });
  const stopped = readdirSync(spool).at(-1)!;
  const event = {
    seq: 9,
    ts: new Date(),
    kind: "fs_read",
    path_or_addr: "/key",
    severity: "critical",
    allowed: false,
    blocked: true,
  };
  const record = `1 ${JSON.stringify(event)}`;
  const line = `${createHash("sha256").update(record).digest("hex").slice(0, 16)} ${record}\n`;
  writeFileSync(join(spool, stopped, "00000001.events"), line, { flag: "a" });
  const analysis = JSON.parse(readFileSync(join(spool, stopped, "run.json"), "utf8")).run.analysis_id;
  const digest = createHash("sha256")
    .update(JSON.stringify([SPOOLED_FOR, analysis]))
    .digest("hex")
    .slice(0, 32);
  mkdirSync(join(spool, "held"));
  writeFileSync(join(spool, "held", `${digest}.${stopped}`), "");

  await up();
  expect(await run(analysis)).toMatchObject(REFUSED);
  expect((await command("flush", "--from", SPOOLED_FOR)).status).toBe(0);
  expect(await run(analysis)).toMatchObject(REFUSED);
  await get(`reviews/${(await tasksOf(analysis))[0].id}/verdict`, { verdict: "benign" });
  expect(await run(analysis)).toMatchObject(RAN);
});

test("a stop is released under another token too, and holds that cannot be read refuse the run", async () => {
  const { box, home, up, run, get, tasksOf } = await makeMachine();
  const served = await up();
  const other = { SANDBOX_AUDIT_URL: served.url, SANDBOX_AUDIT_TOKEN: await served.createToken("collector") };
  await run("thief", `cat ${box.key}`);
  expect(await run("thief", undefined, other)).toMatchObject(REFUSED);
  await get(`reviews/${(await tasksOf("thief"))[0].id}/verdict`, { verdict: "benign" });
  const unreadable = join(
    home,
    "spool/stops",
    `${readdirSync(join(home, "spool/stops"))[0].split(".")[0]}.folder`,
  );
  mkdirSync(unreadable);
  expect(await run("thief", undefined, other)).toMatchObject({
    ...REFUSED,
    stderr: expect.stringContaining("EISDIR"),
  });
  rmSync(unreadable, { recursive: true });
  expect(await run("thief", undefined, other)).toMatchObject(RAN);
});

test("a run under another console does not end the delivery of a stop", async () => {
  const [first, second] = [await makeMachine(), await makeMachine()];
  const served = await second.up();
  const other = { SANDBOX_AUDIT_URL: served.url, SANDBOX_AUDIT_TOKEN: await served.createToken("collector") };
  await first.up();
  await Promise.all([first.run("known"), first.run("known", undefined, other)]);
  await Promise.all([first.down(), second.down()]);
  await first.run("thief", `cat ${first.box.key}`, { SANDBOX_AUDIT_SENDER: "on" });
  expect(await first.run("thief", undefined, { ...other, SANDBOX_AUDIT_SENDER: "on" })).toMatchObject(RAN);

  await Promise.all([first.up(), second.up("--port", new URL(served.url).port)]);
  await vi.waitFor(async () => expect(await first.tasksOf("thief")).toHaveLength(1), PATIENCE);
  await sendersEnded(first.home);
});

test("a hold lasts under a console that cannot be told from its own, and with none", async () => {
  const { box, home, up, down, run, get } = await makeMachine();
  await up();
  await run("doubted");
  await get("analyses/doubted/quarantine", { reason: "Doubtful." });
  await run("thief", `cat ${box.key}`);
  await run("other");
  await down();
  rmSync(join(home, "config/config.json"));
  for (const env of [{}, { SANDBOX_AUDIT_URL: "http://localhost:1", SANDBOX_AUDIT_TOKEN: "another" }]) {
    for (const analysis of ["thief", "doubted"]) {
      const refused = await run(analysis, undefined, env);
      expect(refused).toMatchObject({ ...REFUSED, stderr: expect.stringContaining("consoles forget") });
      expect(refused.stderr).not.toContain("Review:");
    }
    expect(await run("other", undefined, env)).toMatchObject(RAN);
  }
});

test("a stop sent to a wrong address still holds, and a refused run sends the backlog", async () => {
  const { box, home, up, run, get, command, tasksOf } = await makeMachine();
  const { url } = await up();
  await run("typo", `cat ${box.key}`, {
    SANDBOX_AUDIT_URL: "http://127.0.0.1:1",
    SANDBOX_AUDIT_TOKEN: "wrong",
  });
  expect(await run("typo")).toMatchObject({ ...REFUSED, stderr: expect.stringContaining("flush --from") });
  expect((await command("flush", "--from", "http://127.0.0.1:2")).stderr).toContain("Nothing is spooled for");
  await command("flush", "--from", "http://127.0.0.1:1");
  expect(await tasksOf("typo")).toHaveLength(1);

  const stopped = await run("thief", `cat ${box.key}`, {
    SANDBOX_AUDIT_URL: url,
    SANDBOX_AUDIT_TOKEN: "revoked",
  });
  expect(await run("thief", undefined, { SANDBOX_AUDIT_SENDER: "on" })).toMatchObject(REFUSED);
  await vi.waitFor(
    async () => expect((await get(`runs/${stopped.result.run_id}`)).event_count).toBe(stopped.events.length),
    PATIENCE,
  );
  await sendersEnded(home);
});
