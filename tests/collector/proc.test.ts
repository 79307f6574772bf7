import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCommandLine, readProgram } from "@/collectors/linux/proc/command-line";
import { readIo } from "@/collectors/linux/proc/io";
import { readMemory, readProportionalBytes } from "@/collectors/linux/proc/memory";
import { readOpenFiles } from "@/collectors/linux/proc/open-files";
import { ResourceMeter } from "@/collectors/linux/proc/resource-meter";
import { readSockets, readUnixSockets } from "@/collectors/linux/proc/sockets";
import { readStat } from "@/collectors/linux/proc/stat";
import { readProcessTree } from "@/collectors/linux/proc/tree";
import { startProcess, startPython } from "../support/live-process";
import { temporaryFolder } from "../support/temporary-folder";

const MIB = 2 ** 20;
const ps = (...args) => execFileSync("ps", args, { encoding: "utf8" }).trim().split(/\s+/);
const pidsOf = (root) => readProcessTree(root).map(({ pid }) => pid);

test.each(["plain", "two words", "a) R 1 (b", "line\nbreak"])(
  "a process named %j reads as ps reads it",
  async (name) => {
    const program = join(temporaryFolder(), name);
    copyFileSync("/bin/sh", program);
    const args = ["-c", "echo ready; read line", "", "a b\nc", ""];
    const { pid, nextLine } = startProcess(program, args);
    await nextLine();
    await expect.poll(() => readStat(pid)?.state, { timeout: 30_000 }).toBe("S");

    const [state, ...numbers] = ps("-o", "s=,ppid=,pgid=,sid=,tpgid=,nlwp=,rss=", "-p", String(pid));
    const [ppid, processGroup, session, terminalForegroundGroup, threads, rssKib] = numbers.map(Number);
    expect(readStat(pid)).toMatchObject({
      pid,
      name,
      state,
      ppid,
      processGroup,
      session,
      terminalForegroundGroup,
      threads,
    });
    expect(readMemory(pid)!.rssBytes).toBe(rssKib * 1024);
    expect(readCommandLine(pid)).toEqual([program, ...args]);
    expect(readProgram(pid)).toBe(program);
  },
);

test("the tree has the processes that ps lists, parents first", async () => {
  const { pid, nextLine } = startProcess("sh", [
    "-c",
    "sleep 60 & (sleep 60 & sleep 60 & echo ready; wait) & wait",
  ]);
  await nextLine();
  const tree = readProcessTree(pid);
  expect(tree).toHaveLength(5);
  expect(tree.map((stat) => stat.pid).sort()).toEqual(ps("-o", "pid=", "-s", String(pid)).map(Number).sort());
  for (const [index, { ppid }] of tree.slice(1).entries()) {
    expect(tree.slice(0, index + 1).map((stat) => stat.pid)).toContain(ppid);
  }
});

test("open files come with their modes", async () => {
  const file = join(temporaryFolder(), "a (b)\nc");
  const script = `
import os, sys
print([os.open(sys.argv[1], f) for f in (os.O_WRONLY | os.O_CREAT, os.O_RDONLY, os.O_RDWR | os.O_APPEND, os.O_PATH)])
input()`;
  const { pid, firstLine } = await startPython(script, file);
  const modes = ["write", "read", "read-write", "path"];
  expect(readOpenFiles(pid).filter(({ target }) => target === file)).toEqual(
    JSON.parse(firstLine).map((fd, index) => ({ fd, target: file, mode: modes[index] })),
  );
});

const READERS = [readStat, readProgram, readMemory, readProportionalBytes, readIo];
const LISTERS = [
  readCommandLine,
  readProcessTree,
  readOpenFiles,
  readUnixSockets,
  (pid) => readSockets("tcp", pid),
];

test("a process that has gone reads as nothing", async () => {
  const { pid, exited } = startProcess("true", []);
  await exited;
  for (const read of READERS) expect(read(pid)).toBeUndefined();
  for (const list of LISTERS) expect(list(pid)).toEqual([]);
});

test("processes that vanish mid-read cause no error", async () => {
  const { pid, nextLine } = startProcess("sh", ["-c", "echo; for i in $(seq 5000); do sleep 0.005; done"]);
  await nextLine();
  let vanished = 0;
  while (vanished < 30 && readStat(pid)?.state !== "Z") {
    const child = pidsOf(pid)[1];
    if (!child) continue;
    do for (const read of [...READERS, ...LISTERS.filter((list) => list !== readProcessTree)]) read(child);
    while (readStat(child));
    vanished += 1;
  }
  expect(vanished).toBe(30);
});

const BURN = "import os, signal, sys, time\ndef burn():\n  while time.process_time() < 0.5: pass\n";

test.each([
  ["is waited for", "", "os.wait()"],
  [
    "is reaped by the kernel",
    "signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
    "while os.path.exists(f'/proc/{child}'): pass",
  ],
])("the CPU of a child that %s is counted once", async (_name, before, after) => {
  const script = `${BURN}${before}
child = os.fork()
if child == 0:
  burn(); print(); input(); os._exit(0)
${after.replace("pass", "time.sleep(0.05)")}
print(); input()`;
  const job = await startPython(script);
  const meter = new ResourceMeter();
  expect(meter.sample(pidsOf(job.pid)).processes).toBe(2);
  const withChild = meter.finish().cpu_seconds;
  expect(withChild).toBeGreaterThan(0.45);

  job.proceed();
  await job.nextLine();
  expect(meter.sample(pidsOf(job.pid)).processes).toBe(1);
  await job.kill();
  expect(meter.sample([job.pid])).toMatchObject({ processes: 0, rss_bytes: 0 });
  expect(meter.finish().cpu_seconds).toBeGreaterThanOrEqual(withChild);
  expect(meter.finish().cpu_seconds).toBeLessThan(withChild + 0.3);
});

test("the figures of processes that follow one another add up", async () => {
  const meter = new ResourceMeter();
  const script = `${BURN}f = open(sys.argv[1], "wb"); f.write(bytes(1 << 20)); f.flush(); burn(); print(); input()`;
  let written = 0;
  let files = 0;
  for (const name of ["first", "second"]) {
    const job = await startPython(script, join(temporaryFolder(), name));
    written += readIo(job.pid)!.writeBytes;
    files = readOpenFiles(job.pid).length;
    meter.sample([job.pid]);
    await job.kill();
  }
  expect(meter.finish()).toMatchObject({ write_bytes: written, peak_processes: 1, peak_open_files: files });
  expect(meter.finish().cpu_seconds).toBeGreaterThan(0.9);
});

test("memory that forked workers share is counted once", async () => {
  const script = `
import os, time
data = b"x" * (100 << 20)
for _ in range(4):
  if os.fork() == 0: time.sleep(60); os._exit(0)
print(); input()`;
  const { pid } = await startPython(script);
  const { rss_bytes, processes } = new ResourceMeter().sample(pidsOf(pid));
  expect(processes).toBe(5);
  expect(rss_bytes).toBeGreaterThan(100 * MIB);
  expect(rss_bytes).toBeLessThan(150 * MIB);
});

test("the larger of the sampled figure and the kernel's total wins", () => {
  const meter = new ResourceMeter();
  const { rss_bytes } = meter.sample([process.pid]);
  const totals = { cpuSeconds: 1e6, peakRssBytes: 1, readBytes: 1e15, writeBytes: 2e15, peakProcesses: 7 };
  expect(meter.finish(totals)).toMatchObject({
    peak_rss_bytes: rss_bytes,
    cpu_seconds: 1e6,
    read_bytes: 1e15,
    write_bytes: 2e15,
    peak_processes: 7,
  });
});
