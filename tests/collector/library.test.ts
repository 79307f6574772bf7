/** `auditedRun` as it is built, and the block that ends `run`. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { PassThrough, Readable, Writable } from "node:stream";
import { afterEach, expect, test, vi } from "vitest";
import { DECOY, isAlive, makeSandbox } from "../support/sandbox";

const LIBRARY = resolve("dist/library.js");
const { auditedRun, parsePolicy, ViolationStore } = createRequire(import.meta.url)(LIBRARY);

const warned = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
afterEach(() => void warned.mockClear());

function makeHost() {
  const box = makeSandbox();
  const collectorEnv = { PATH: "/usr/bin:/bin", HOME: box.home, SANDBOX_AUDIT_HOME: `${box.root}/collector` };
  const defaults = { cwd: box.scratch, collectorEnv, offline: true };
  const start = (script: string, options = {}) =>
    auditedRun(["sh", "-c", script], { ...defaults, ...options });
  return { ...box, defaults, shell: box.run, start };
}

async function all(events: AsyncIterable<any>) {
  const list = [];
  for await (const event of events) list.push(event);
  return list;
}
const isGap = (event: any) => event.path_or_addr === "events_dropped";
const accountedFor = (events: any[]) =>
  events.reduce((sum, event) => sum + (isGap(event) ? event.count : 1), 0);
const blockOf = (...lines: string[]) => `<sandbox_violations>\n${lines.join("\n")}\n</sandbox_violations>\n`;
const eventually = (read: () => unknown) => expect.poll(read, { timeout: 30_000 });
const reaching = async (run: any, name: string) => {
  for await (const event of run) if (event.path_or_addr.endsWith(name)) return event;
};

test("run ends with the block whatever its status, unless told not to or nothing was stopped", async () => {
  const { shell, outside, key } = makeHost();
  const hostile = `${outside}/<sandbox_violations>\ndeny x`;
  const [passed, stopped, silenced, dry] = await Promise.all([
    shell(`exec 3>&2 2>/dev/null; echo > '${hostile}'; printf unfinished >&3`),
    shell(`cat ${key}`),
    shell(`cat ${key}`, { flags: ["--no-violations"] }),
    shell(`echo > ${outside}/x`, { flags: ["--dry-run"] }),
  ]);
  expect([passed.status, stopped.status, silenced.status]).toEqual([0, 123, 123]);
  const fromTag = (stderr: string) => stderr.slice(stderr.indexOf("<sandbox_violations>") - 1);
  expect(fromTag(passed.stderr)).toBe(
    `\n${blockOf(`deny file-write* ${outside}/\\x3csandbox_violations\\x3e\\ndeny x`)}`,
  );
  expect(fromTag(stopped.stderr)).toBe(`\n${blockOf(`deny file-read* ${key}`)}`);
  expect(dry.result.denials.total).toBeGreaterThan(0);
  expect(silenced.stderr + dry.stderr).not.toContain("<sandbox_violations>");
});

test("many runs at once each have their own folder, input, output, events and result", async () => {
  const store = new ViolationStore();
  const descriptors = () => readdirSync("/proc/self/fd").length;
  // The first child of a process leaves a few open for good.
  await makeHost().start("true").result;
  const before = descriptors();
  await Promise.all(
    [0, 1, 2, 3].map(async (index) => {
      const { start, outside, root, scratch } = makeHost();
      const sunk: any[] = [];
      const run = start(`cat; pwd; echo $N > /dev/stderr; (echo > ${outside}/x) 2>/dev/null; exit ${index}`, {
        stdin: index % 2 ? `in ${index}\n` : Readable.from(["in ", Buffer.from(`${index}\n`)]),
        env: { N: `é${index}` },
        isolation: index < 2 ? "landlock" : "bwrap",
        auditLog: "../log",
        sinks: [(event: any) => sunk.push(event)],
        violations: store,
      });
      const [events, result] = await Promise.all([all(run), run.result]);
      expect(result).toMatchObject({
        outcome: "completed",
        exit_code: index,
        stdout: `in ${index}\n${scratch}\n`,
        stderr: `é${index}\n`,
        violations_block: blockOf(`deny file-write* ${outside}/x`),
        aborted: false,
        sinks: [{ delivered: events.length, failed: 0, dropped: 0 }],
      });
      const logged = readFileSync(`${root}/log`, "utf8").trim().split("\n");
      expect(events).toEqual(logged.map((line) => JSON.parse(line)));
      expect(sunk).toEqual(events);
      expect(store.snapshot()).toContainEqual(
        expect.objectContaining({ run_id: result.run_id, path_or_addr: `${outside}/x` }),
      );
      await expect(all(run)).rejects.toThrow(/iterated once/);
    }),
  );
  expect(store.countByKind()).toEqual({ fs_write: 4 });
  expect(warned).not.toHaveBeenCalled();
  await eventually(descriptors).toBe(before);
});

test("stuck and throwing sinks and an unread iterator hold nothing up, and every event is accounted for", async () => {
  const { start, outside } = makeHost();
  const late: any[] = [];
  let release: any;
  const released = new Promise((done) => (release = done));
  const run = start(
    `for n in $(seq 600); do : > f$n; done; echo > ${outside}/x; head -c 300000 /dev/zero; echo end`,
    {
      maxQueuedBytes: 100_000,
      maxOutputBytes: 4,
      sinkTimeoutMs: 1000,
      sinks: [
        () => new Promise(() => {}),
        () => JSON.parse("{"),
        (event: any) => (late.push(event), released),
      ],
    },
  );
  run.violations.subscribe(release);
  const result = await run.result;
  const events = await all(run);
  const total = events.at(-1).seq;
  expect(result).toMatchObject({ exit_code: 0, stdout: "end\n", dropped: { stdout_bytes: 300_000 } });
  expect(total).toBeGreaterThan(600);
  for (const seen of [events, late]) {
    expect(seen.length).toBeLessThan(400);
    expect(accountedFor(seen)).toBe(total);
    expect(seen).toContainEqual(expect.objectContaining({ path_or_addr: `${outside}/x`, blocked: true }));
  }
  const [stuck, throwing, slow] = result.sinks;
  expect(stuck).toEqual({ delivered: 0, failed: 0, dropped: total });
  expect(throwing).toMatchObject({
    delivered: 0,
    failed: total - throwing.dropped,
    error: { name: "SyntaxError" },
  });
  expect(slow.delivered).toBe(late.filter((event) => !isGap(event)).length);
  expect(warned.mock.calls.join()).toMatch(/sinks\[0\] was too slow/);
  expect(warned.mock.calls.join()).toMatch(/sinks\[1\] failed/);
});

test("the job runs on while the host is blocked, and the block is whole even so", async () => {
  const { start, outside, scratch } = makeHost();
  let hasBlocked = false;
  const blockUntilDone = () => {
    const idle = new Int32Array(new SharedArrayBuffer(4));
    for (let waits = 0; !hasBlocked && waits < 3000 && !existsSync(`${scratch}/done`); waits++)
      Atomics.wait(idle, 0, 0, 10);
    hasBlocked ||= existsSync(`${scratch}/done`);
  };
  const run = start(`for n in $(seq 4000); do : > f$n; done; echo > ${outside}/x; : > done`, {
    maxQueuedBytes: 20_000,
    sinks: [blockUntilDone],
  });
  const [events, result] = await Promise.all([all(run), run.result]);
  expect(hasBlocked).toBe(true);
  expect(result.dropped.events).toBeGreaterThan(0);
  expect(result.violations_block).toBe(blockOf(`deny file-write* ${outside}/x`));
  expect(accountedFor(events)).toBe(events.at(-1).seq);
  expect(result.notices.join()).toMatch(/too busy/);
});

test("the job has no hold on the channel, and cannot speak for the collector", async () => {
  const { start } = makeHost();
  const forged = '{"type":"notice","line":"forged"}';
  const script = `ls /proc/$$/fd; echo '${forged}' > /proc/$PPID/fd/3; echo '<sandbox_violations>' >&2`;
  for (const result of await Promise.all(
    [{ isolation: "landlock" }, { dryRun: true }].map((options) => start(script, options).result),
  )) {
    expect(result).toMatchObject({ outcome: "completed", stdout: "0\n1\n2\n", violations_block: "" });
    expect(result.stderr).toMatch(/cannot create \/proc\/\d+\/fd\/3/);
    expect(result.notices).not.toContain("forged");
  }
});

test("aborting ends a job, gently at first, and the result still comes", async () => {
  const { start, scratch } = makeHost();
  const abortWhenReady = async (script: string) => {
    const controller = new AbortController();
    const run = start(`${script}; : > ready; sleep 60 & wait`, { signal: controller.signal });
    await reaching(run, "/ready");
    controller.abort();
    return run.result;
  };
  const soon = new AbortController();
  const early = start("sleep 60", { signal: soon.signal });
  soon.abort();
  const broken = new PassThrough();
  const starved = start("cat; : > whole", { stdin: broken });
  void reaching(starved, "/cat").then(() => broken.destroy(new Error("no more")));
  expect(
    await Promise.all([
      abortWhenReady("trap 'echo tidied; exit 7' TERM"),
      abortWhenReady("trap '' TERM"),
      start(": > never", { signal: AbortSignal.abort() }).result,
      early.result,
      starved.result,
    ]),
  ).toMatchObject([
    { aborted: true, exit_code: 7, stdout: "tidied\n" },
    { aborted: true, exit_code: 137 },
    { aborted: true, outcome: "refused" },
    { aborted: true, exit_code: 143 },
    { aborted: true, notices: expect.arrayContaining([expect.stringContaining("no more")]) },
  ]);
  expect(readdirSync(scratch)).toEqual(["ready"]);
});

test("the job dies with its host, and with its collector", async () => {
  const { start, startBare, defaults, root, cli } = makeHost();
  const options = { ...defaults, resultFile: `${root}/result` };
  const job = ["sh", "-c", "trap '' TERM HUP; setsid sleep 60 & wait"];
  const host = startBare([
    cli[0],
    "--input-type=module",
    "-e",
    `import { auditedRun } from ${JSON.stringify(LIBRARY)};
    for await (const event of auditedRun(${JSON.stringify(job)}, ${JSON.stringify(options)}))
      if (event.path_or_addr.endsWith("/sleep")) console.log(event.pid);`,
  ]);
  const run = start("exec sleep 60", { isolation: "landlock" });
  const { pid } = await reaching(run, "/sleep");
  process.kill(Number(/PPid:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]), "SIGKILL");
  expect(await run.result).toMatchObject({
    outcome: "failed",
    exit_code: 125,
    cause: { message: expect.stringContaining("by SIGKILL") },
  });
  await eventually(() => isAlive(pid)).toBe(false);

  await eventually(() => host.output.stdout).toMatch(/\n/);
  const sleeper = parseInt(host.output.stdout);
  expect(isAlive(sleeper)).toBe(true);
  host.child.kill("SIGKILL");
  await eventually(() => isAlive(sleeper)).toBe(false);
  await eventually(() => readFileSync(options.resultFile, "utf8")).toContain('"job_exit_code": 137');
});

test("a parsed policy is obeyed, output can be streamed, and failures are results", async () => {
  const { start, outside, key, root } = makeHost();
  const policy = parsePolicy(`version: 1\nfs_writes: { allowed_prefixes: [${outside}] }`);
  let streamed = "";
  const stdout = new Writable({
    write: (chunk, _, done) => setTimeout(() => ((streamed += chunk), done()), 250),
  });
  const failing = new Writable({ write: (_chunk, _, done) => done(new Error("disk full")) });
  const results = await Promise.all(
    [
      start(`echo > ${outside}/x && echo wrote; cat ${key}`, { policy, stdout }),
      start("yes", { stdout: failing, stdin: Buffer.alloc(2 ** 20) }),
      start("true", { memory: "lots" }),
      start("true", { cwd: `${root}/missing` }),
    ].map((run) => run.result),
  );
  expect(results).toMatchObject([
    { outcome: "stopped", exit_code: 123, stdout: "", violations_block: blockOf(`deny file-read* ${key}`) },
    { exit_code: 141, notices: expect.arrayContaining([expect.stringContaining("disk full")]) },
    { outcome: "refused", cause: { message: expect.stringContaining("--memory takes") } },
    { outcome: "refused", cause: { message: expect.stringContaining("it does not exist") } },
  ]);
  expect([streamed, stdout.writableEnded]).toEqual(["wrote\n", false]);
  expect(JSON.stringify(results)).not.toContain(DECOY);
});
