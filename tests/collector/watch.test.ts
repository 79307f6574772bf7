import { join } from "node:path";
import { expect, test } from "vitest";
import { attempts, describeEachSetup, isAlive } from "../support/sandbox";
import { makeWatchBox } from "../support/watch";

const OPEN_KEY = `key = open(os.path.expanduser("~/.ssh/id_ed25519"))`;

describeEachSetup(
  "watch",
  ({ user }) => {
    test("a job that behaves is recorded, and its run is marked as sampled", async () => {
      const box = makeWatchBox({ user });
      const [input, output, temporary] = [
        box.write("in", ""),
        box.write("out", ""),
        box.write(join(box.root, "tmp/t"), ""),
      ];
      const job = await box.job(`
files = open("in"), open("out", "w"), open("${temporary}", "w"), socket.socketpair(), os.memfd_create("m")
ready(); until("go")
subprocess.run(["sleep", "2.5"], close_fds=False, pass_fds=[files[0].fileno()]); until("done")`);
      const watch = box.watch(job.pid);
      await watch.sees({ path_or_addr: input });
      box.release("go");
      await watch.sees({ kind: "process_exit" });
      box.release();

      const { status, events, denied, result } = await watch.finished;
      expect({ status, denied }).toEqual({ status: 0, denied: [] });
      expect([input, output, temporary].map((path) => attempts(events, path))).toEqual([1, 1, 1]);
      expect(events.find((event) => event.path_or_addr === output)).toMatchObject({
        kind: "fs_write",
        raw_detail: { sampled: true },
      });
      expect(
        events.filter(({ kind }) => kind.startsWith("process_")).map(({ kind }) => kind.slice(8)),
      ).toEqual(["exec", "spawn", "exec", "exit", "exit"]);
      expect(result).toMatchObject({
        outcome: "completed",
        isolation: "sampled",
        degradations: [{ id: "sampled" }],
      });
      expect(result.resources.peak_processes).toBe(2);
      expect(result.resources.peak_rss_bytes).toBeGreaterThan(1e6);
    });

    test("an orphan that opens the key gets the whole job killed, and nobody else", async () => {
      const box = makeWatchBox({ user });
      const bystander = await box.job(`ready(); until("done")`);
      const job = await box.job(`
if os.fork() == 0:
  if os.fork() == 0:
    os.setsid(); ready(os.getpid()); until("steal"); ${OPEN_KEY}; until("done")
  until("orphan"); os._exit(0)
until("done")`);
      const watch = box.watch(job.pid, { env: { HOME: box.outside } });
      await watch.sees({ kind: "process_spawn", pid: Number(job.said) });
      box.release("orphan");
      await watch.sees({ kind: "process_exit" });
      box.release("steal");

      const { status, result, stderr } = await watch.finished;
      expect(status).toBe(123);
      expect(result.cause.event).toMatchObject({
        path_or_addr: box.key,
        severity: "critical",
        blocked: false,
      });
      expect(stderr).toContain("~/.ssh/id_ed25519");
      expect([job.pid, Number(job.said), bystander.pid].map(isAlive)).toEqual([false, false, true]);
    });

    test("a job that keeps forking does not get away", async () => {
      const box = makeWatchBox({ user });
      const job = await box.job(`${OPEN_KEY}; ready()
for _ in range(300):
  if os.fork() == 0: time.sleep(20); os._exit(0)
  time.sleep(0.01)
until("done")`);
      expect((await box.watch(job.pid).finished).status).toBe(123);
      // Every child holds the job's output, so it closes only when none is left.
      const late = new Promise((resolve) => setTimeout(resolve, 10_000, "a child survived").unref());
      expect(await Promise.race([job.closed, late])).toMatchObject({ status: null });
    });

    test("a dry run only records, and Ctrl-C leaves the job alone", async () => {
      const box = makeWatchBox({ user });
      const job = await box.job(`${OPEN_KEY}; ready(); until("done")`);
      const watch = box.watch(job.pid, { flags: ["--dry-run"] });
      await watch.sees({ path_or_addr: box.key });
      watch.child.kill("SIGINT");
      expect(await watch.finished).toMatchObject({ status: 130, result: { would_quarantine: true } });
      box.release();
      expect((await job.closed).status).toBe(0);
    });

    test("programs, depth, fan-out and writes are judged, and the job's own streams are not", async () => {
      const box = makeWatchBox({ user });
      const [log, stray] = ["log", "stray (deleted)"].map((name) => box.write(join(box.outside, name), ""));
      const job = await box.job(`
os.dup2(os.open("${log}", os.O_WRONLY), 2)
files = open("${stray}", "w"), open(".mcp.json", "w")
jobs = [subprocess.Popen(["sh", "-c", "cat; :"], stdin=subprocess.PIPE) for _ in range(3)]
ready(); until("done")`);
      const policy = box.policy(
        "processes: { blocked_programs: [cat] }\nprocess_limits: { max_depth: 1, max_fanout: 2 }",
      );
      const watch = box.watch(job.pid, { flags: ["--dry-run", ...policy] });
      await watch.sees({ kind: "process_exec", rule: "processes.blocked_programs" });
      await watch.sees({ kind: "process_depth", severity: "medium" });
      await watch.sees({ kind: "process_fanout", severity: "high" });
      await watch.sees({ path_or_addr: stray, allowed: false, severity: "medium" });
      await watch.sees({ rule: "fs_writes.protected_paths", severity: "medium" });
      box.release();
      const { events } = await watch.finished;
      expect(attempts(events, log)).toBe(0);
    });

    test("bad usage names its cause", async () => {
      const box = makeWatchBox({ user });
      for (const [args, cause] of [
        [[], "one of --pid N, --unit NAME and --slice NAME"],
        [["--pid", "-5"], 'not "-5"'],
        [["--pid", "4194305"], "no process 4194305"],
        [["--pid", "1"], "init system"],
        [["--pid", String(process.pid)], "ancestor"],
        [["--unit", "a*"], "one unit"],
        [["--unit", "job.service"], "no systemctl"],
      ] as [string[], string][]) {
        const flags = ["--offline", "--dry-run", ...args];
        const { status, stderr } = await box.command(["watch", ...flags], { env: { PATH: box.outside } });
        expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(cause) });
      }
    });
  },
  [undefined],
);

test.runIf(process.getuid!() === 0)("another user's process is a degradation", async () => {
  const job = await makeWatchBox({ user: "root" }).job(`ready(); until("done")`);
  const watch = makeWatchBox({ user: "ordinary" }).watch(job.pid, { flags: ["--dry-run"] });
  await watch.sees({ kind: "degradation", path_or_addr: "unreadable_process" });
  job.child.kill();
  expect((await watch.finished).status).toBe(0);
});

// The watcher is frozen while the pid changes hands, so that it never sees the pid free.
const RECYCLE = `
import os, signal, subprocess, sys, time
log = "../records/log"
job = subprocess.Popen(["sh", "-c", "sleep 60 & echo $!; wait; echo; read go; exec 3<~/.ssh/id_ed25519; read end"], stdin=-1, stdout=-1)
child = int(job.stdout.readline())
watch = subprocess.Popen([*sys.argv[1:], "watch", "--offline", "--pid", str(job.pid), "--audit-log", log])
while not (os.path.exists(log) and "process_spawn" in open(log).read()): time.sleep(0.05)
watch.send_signal(signal.SIGSTOP)
os.kill(child, signal.SIGKILL); job.stdout.readline()
with open("/proc/sys/kernel/ns_last_pid", "w") as last: last.write(str(child - 1))
stranger = subprocess.Popen(["sleep", "60"])
job.stdin.write(b"\\n"); job.stdin.flush()
watch.send_signal(signal.SIGCONT)
print(stranger.pid == child, watch.wait(), job.wait(), open(f"/proc/{child}/stat").read().split()[2])`;

test.runIf(process.getuid!() === 0)(
  "a process that took over a pid of the job is not signalled",
  async () => {
    const box = makeWatchBox();
    const namespace = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "timeout", "30"];
    const { stdout } = await box.startBare([...namespace, "python3", "-c", RECYCLE, ...box.cli]).closed;
    expect(stdout).toBe("True 123 -9 S\n");
  },
);

// A stand-in for systemd, in a mount namespace: a unit with two commands and a gap between them.
const UNIT = `
mount -t tmpfs none /sys/fs/cgroup || exit
unit=/sys/fs/cgroup/job.service; mkdir $unit
sleep 30 & first=$!; echo $first > $unit/cgroup.procs
"$@" watch --unit job --offline --audit-log ../records/log & watch=$!
until grep -qs process_exec ../records/log; do sleep 0.1; done
kill $first; : > asked
until [ -s asked ]; do sleep 0.1; done
sleep 30 3<~/.ssh/id_ed25519 & second=$!; echo $second > $unit/cgroup.procs
wait $watch; echo $?; wait $second; echo $?`;
const SYSTEMCTL = `#!/bin/sh
echo yes > asked; printf 'LoadState=loaded\\nActiveState=activating\\nControlGroup=/job.service\\nMainPID=0\\n'`;

test.runIf(process.getuid!() === 0)("a unit is followed from one of its commands to the next", async () => {
  const box = makeWatchBox();
  box.write(join(box.outside, "systemctl"), SYSTEMCTL, 0o755);
  const argv = ["timeout", "30", "unshare", "--mount", "sh", "-c", UNIT, "sh", ...box.cli];
  const { stdout } = await box.startBare(argv, { env: { PATH: `${box.outside}:/usr/bin:/bin` } }).closed;
  expect(stdout).toBe("123\n137\n");
});
