import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { describeEachSetup, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";
import { readTree } from "../support/trees";

const PATIENTLY = { timeout: 60_000, interval: 20 };
const workspaceOf =
  (box) =>
  (...args) =>
    box.command(["workspace", ...args]);

/** Counts in a thread, in an orphan and in a stream of new processes, while a timer keeps sending SIGCONT. */
const RESTLESS_JOB = `
import ctypes, os, signal, struct, threading, time
def count(name, each=lambda: None):
    out = os.open(name, os.O_WRONLY | os.O_CREAT)
    while not os.path.exists("stop"):
        os.write(out, b"."); each(); time.sleep(0.002)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        out = os.open("orphan", os.O_WRONLY | os.O_CREAT)
        for _ in range(60000): os.write(out, b"."); time.sleep(0.002)
    os._exit(0)
if os.environ.get("WAKES"):
    libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    assert libc.timer_create(1, struct.pack("qii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer)) == 0
    assert libc.timer_settime(timer, 0, struct.pack("4q", 0, 20_000_000, 0, 20_000_000), None) == 0
threading.Thread(target=count, args=["thread"]).start()
count("main", lambda: os.system("echo >>children"))
`;

async function expectPausable(box, flags, beforeResuming = async () => {}) {
  const workspace = workspaceOf(box);
  const job = box.start(["python3", "-c", RESTLESS_JOB], { flags });
  const sizes = () => ["main", "thread", "orphan", "children"].map((name) => box.read(name).length);
  try {
    await vi.waitFor(sizes, PATIENTLY);
    await vi.waitFor(async () => expect((await workspace("list")).stdout).toContain("is running"), PATIENTLY);
    const paused = await workspace("pause");
    expect(paused).toMatchObject({ status: 0, stdout: expect.stringContaining("is paused") });
    const frozen = sizes();
    await Promise.all([sleep(300), beforeResuming()]);
    expect(sizes()).toEqual(frozen);
    expect((await workspace("resume")).status).toBe(0);
    await vi.waitFor(
      () => sizes().forEach((size, at) => expect(size).toBeGreaterThan(frozen[at])),
      PATIENTLY,
    );
    box.write("stop", "");
    const { status, events } = await job.finished;
    expect(status).toBe(0);
    expect(events.map((event) => event.path_or_addr)).toEqual(expect.arrayContaining(["paused", "resumed"]));
    return paused;
  } finally {
    job.child.kill("SIGKILL");
  }
}

describeEachSetup("workspaces", (setup) => {
  test("a stopped run's changes can be listed and undone, and its final state is kept", async () => {
    const box = makeSandbox(setup);
    const workspace = workspaceOf(box);
    await box.bare("mkdir -p kept/empty src; echo old >src/a; echo x >kept/b; chmod 555 kept");
    const before = readTree(box.scratch);
    const store = join(box.root, "collector/workspaces/format");
    const script = `rm -r src; ln -s ${box.outside} src; chmod 755 kept; echo y >kept/b; chmod 555 kept
      mkdir shut; printf 'hid\\033[2Jden\\n' >shut/c; chmod 0 shut/c shut; cat ${store}`;
    const { result, stdout, stderr } = await box.run(script, { flags: ["--snapshot"] });
    expect([result.outcome, result.cause.event.rule, stdout]).toEqual(["stopped", "collector.secrets", ""]);
    expect(result.changes).toMatchObject({ added: 2, modified: 2, deleted: 1, kept: true });
    expect(stderr).toContain(`workspace restore ${result.changes.before}`);
    expect(fs.statSync(join(box.scratch, "shut")).mode & 0o777).toBe(0);

    expect((await workspace("restore", result.changes.before)).status).toBe(0);
    expect([readTree(box.scratch), fs.readdirSync(box.outside)]).toEqual([before, []]);
    expect((await workspace("cleanup", "--older-than", "0")).stdout).toMatch(
      /^Removed 1 snapshot.*\nSpared 2/,
    );
    const diff = await workspace("diff", "--patch", result.changes.before, result.changes.after);
    expect(diff.status).toBe(1);
    expect(diff.stdout).toContain("added     shut/c\n@@ -0,0 +1,1 @@\n+hid\\x1b[2Jden\n");
    expect((await workspace("cleanup", "--older-than", "0", "--quarantined")).stdout).toMatch(/^Removed 2/);
    await box.bare("chmod 755 kept");
  });

  test("pause freezes every process of a job that tries to continue itself", async () => {
    const box = makeSandbox(setup);
    await expectPausable(box, ["--snapshot", "--env", "WAKES=1"], async () => {
      expect((await workspaceOf(box)("cleanup", "--older-than", "0")).stdout).toContain("Spared 1");
    });
  });
});

test("a job with no gate is paused by signals, and that is said", async () => {
  const { stderr } = await expectPausable(makeSandbox({ level: "off" }), []);
  expect(stderr).toContain("has no gate");
});

test("a restore is refused under a running job, but not under a paused one", async () => {
  const box = makeSandbox();
  const workspace = workspaceOf(box);
  const id = (await workspace("snapshot")).stdout.trim();
  const job = box.start("sleep 100", {
    flags: ["--analysis-id", "slow", ...(THOROUGH ? ["--timeout", "20s"] : [])],
  });
  try {
    await vi.waitFor(
      async () => expect((await workspace("restore", id)).stderr).toContain("Pause it"),
      PATIENTLY,
    );
    expect((await workspace("pause", "slow")).status).toBe(0);
    expect((await workspace("restore", id)).status).toBe(0);
    if (THOROUGH) expect((await job.finished).status).toBe(124);
  } finally {
    job.child.kill("SIGKILL");
  }
  await job.closed;
  expect(await workspace("resume")).toMatchObject({ status: 2, stderr: expect.stringContaining("No job") });
});

test("a snapshot or a restore that is killed loses nothing, and a terminal shows progress", async () => {
  const box = makeSandbox();
  const workspace = workspaceOf(box);
  const names = Array.from({ length: 1500 }, (_, index) => `./f${String(index).padStart(4, "0")}`);
  const fill = (word) => {
    for (const name of names) fs.writeFileSync(join(box.scratch, name), `${word} ${name}`);
    return readTree(box.scratch);
  };
  async function kill(args, isUnderWay) {
    const { child, closed } = box.startBare([...box.cli, "workspace", ...args]);
    // Without yielding, or the moment might pass.
    for (const began = Date.now(); !isUnderWay();) expect(Date.now() - began).toBeLessThan(60_000);
    child.kill("SIGKILL");
    const ended = await closed;
    expect(ended.status).toBeNull();
    return ended;
  }
  const count = (part) => {
    const folder = join(box.root, "collector/workspaces", part);
    return fs.existsSync(folder) ? fs.readdirSync(folder).length : 0;
  };

  const first = fill("first");
  await kill(["snapshot"], () => count("objects") > 0);
  expect([count("snapshots"), readTree(box.scratch)]).toEqual([0, first]);
  const onTerminal = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...box.cli];
  const { stdout } = await box.startBare([...onTerminal, "workspace", "snapshot"]).closed;
  expect(stdout).toMatch(/Taking a snapshot: [\d,]+ files?|Writing to disk/);
  const id = /^[0-9a-f]{12}/m.exec(stdout)![0];

  const second = fill("second");
  const { stderr } = await kill(["restore", id], () => box.read(names[10]).startsWith("first"));
  const halfway = readTree(box.scratch);
  expect(names.filter((name) => ![first[name], second[name]].includes(halfway[name]))).toEqual([]);
  expect(halfway[names.at(-1)!]).toBe(second[names.at(-1)!]);

  await workspace("cleanup");
  expect(count("staging")).toBe(0);
  await workspace("restore", /restore (\w+)/.exec(stderr)![1]);
  expect(readTree(box.scratch)).toEqual(second);
  await workspace("restore", id);
  expect(readTree(box.scratch)).toEqual(first);
});
