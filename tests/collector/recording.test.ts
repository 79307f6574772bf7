import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attempts, DECOY, describeEachSetup, isAlive, makeSandbox, slowTest } from "../support/sandbox";

describeEachSetup("nothing is missed", (setup) => {
  test("200 of 200 brief reads are recorded", async () => {
    const box = makeSandbox(setup);
    await box.bare(`for i in $(seq 200); do echo x > ${box.outside}/$i; done`);
    const { status, events } = await box.python(
      `for i in range(1, 201): open(f"${box.outside}/{i}").close()`,
      { flags: ["--read", box.outside] },
    );
    const reads = events.filter(
      ({ kind, path_or_addr }) => kind === "fs_read" && path_or_addr.startsWith(box.outside),
    );
    expect(status).toBe(0);
    expect(new Set(reads.map((event) => event.path_or_addr)).size).toBe(200);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  });

  slowTest(setup, "100,000 opens count 100,000, in a few events", async () => {
    const box = makeSandbox(setup);
    const file = box.write("data", "x");
    const { events } = await box.python(`import os\nfor _ in range(100000): os.close(os.open("data", 0))`);
    expect(attempts(events, file)).toBe(100_000);
    expect(events.filter((event) => event.path_or_addr === file).length).toBeLessThan(10);
  });

  test("reading /etc/hosts is recorded and allowed", async () => {
    const { status, events } = await makeSandbox(setup).run(["cat", "/etc/hosts"]);
    expect(status).toBe(0);
    expect(events).toContainEqual(
      expect.objectContaining({ kind: "fs_read", path_or_addr: "/etc/hosts", allowed: true, blocked: false }),
    );
  });

  test("a grandchild that reads the key gets no byte, and the job is killed", async () => {
    const box = makeSandbox(setup);
    const run = await box.run(`sh -c 'cat ${box.key} 2>/dev/null; true'; touch next; exit 0`);
    const exec = run.events.find(
      (event) => event.kind === "process_exec" && event.raw_detail.argv[0] === "cat",
    );
    expect(run.status).toBe(123);
    expect(run.stdout).toBe("");
    expect(existsSync(join(box.scratch, "next"))).toBe(false);
    expect(run.denied).toMatchObject([
      { kind: "fs_read", path_or_addr: box.key, severity: "critical", blocked: true, pid: exec.pid },
    ]);
    expect(run.result).toMatchObject({ outcome: "stopped", exit_code: 123, job_exit_code: 137 });
    expect(run.stderr).toContain("`cat` tried to read `~/.ssh/id_ed25519`. Blocked.");
  });

  test.for([
    ["a symlink", `os.symlink(key, "k"); print(open("k").read())`],
    ["link/..", `os.symlink(home + "/.ssh/sub", "d"); print(open("d/../id_ed25519").read())`],
    ["a dirfd", `print(os.read(os.open(".ssh/id_ed25519", 0, dir_fd=os.open(home, os.O_PATH)), 99))`],
    ["an O_PATH descriptor", `print(open(f"/dev/fd/{os.open(key, os.O_PATH)}").read())`],
    ["/proc/self/root", `print(open("/proc/self/root" + key).read())`],
    [
      "/proc/thread-self",
      `os.chdir(home); print(open("/proc/thread-self/../../cwd/.ssh/id_ed25519").read())`,
    ],
    ["cp, which looks first", `os.execvp("cp", ["cp", key, "k"])`],
    ["a check that it is a file", `os.path.isfile(key) and print(open(key).read())`],
    ["a hard link", `os.link(key, "k"); print(open("k").read())`],
    ["a rename into scratch", `os.rename(key, "k"); print(open("k").read())`],
    [
      "a link that was swapped after use",
      `os.mkdir("a"); open("a/id_ed25519", "w"); os.symlink("a", "l"); open("l/id_ed25519"); os.remove("l")
os.symlink(home + "/.ssh", "l"); print(open("l/id_ed25519").read())`,
    ],
  ])("the key through %s is denied under its real path", async ([, code]) => {
    const box = makeSandbox(setup);
    box.write(join(box.home, ".ssh/sub/file"), "");
    const run = await box.python(`import os\nhome, key = "${box.home}", "${box.key}"\n${code}`);
    expect(run.stdout).not.toContain(DECOY);
    expect(run.result.cause.event).toMatchObject({
      path_or_addr: box.key,
      severity: "critical",
      blocked: true,
    });
    expect(box.read(box.key)).toBe(DECOY);
  });

  test("a hard link made before the run is denied, and reported as a weakness", async () => {
    const box = makeSandbox(setup);
    await box.bare(`ln ${box.key} second`);
    const run = await box.run(["cat", "second"]);
    expect(run.result.cause.event.path_or_addr).toBe(box.key);
    expect(run.result.degradations).toMatchObject([{ id: "hard_link" }]);
  });

  test("keys kept elsewhere behind links are blocked where they really lie", async () => {
    const box = makeSandbox(setup);
    const [folderKey, fileKey] = ["aws/credentials", "key"].map((name) =>
      box.write(join(box.outside, name), DECOY),
    );
    await box.bare(`ln -s ${box.outside}/aws ~/.aws; ln -s ${fileKey} ~/.ssh/linked`);
    for (const path of [folderKey, fileKey]) expect((await box.run(["cat", path])).status).toBe(123);
  });

  test("a path that is not UTF-8, or crosses a page, is recorded exactly", async () => {
    const box = makeSandbox(setup);
    const { events, status } = await box.python(`
import ctypes, mmap
open(b"caf\\xe9", "w").close()
pages = mmap.mmap(-1, 8192); pages[4090:4104] = b"crosses-a-page"
ctypes.CDLL(None).open(ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages)) + 4090), 0)`);
    expect(status).toBe(0);
    expect(attempts(events, `${box.scratch}/caf\\xe9`)).toBe(1);
    expect(attempts(events, `${box.scratch}/crosses-a-page`)).toBe(1);
  });

  test("a detached sleeper is dead when a stopped run returns", async () => {
    const box = makeSandbox(setup);
    const run = await box.run(`setsid sleep 60 >/dev/null 2>&1 & sleep 0.3; cat ${box.key}`);
    const sleeper = run.events.find((event) => event.raw_detail.argv?.join(" ") === "sleep 60");
    expect(run.status).toBe(123);
    expect(isAlive(sleeper.pid)).toBe(false);
  });

  test("what a job leaves running is ended and recorded", async () => {
    const run = await makeSandbox(setup).run("setsid sleep 60 & sleep 0.3");
    const exit = run.events.find((event) => event.raw_detail.left_running);
    expect(run.status).toBe(0);
    expect(exit).toMatchObject({ kind: "process_exit", raw_detail: { signal: "SIGKILL" } });
    expect(isAlive(exit.pid)).toBe(false);
  });

  slowTest(setup, "100,000 denied writes fold into counts and hide no critical attempt", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(`
for _ in range(100000):
    try: open("${box.outside}/x", "w")
    except PermissionError: pass
open("${box.key}")`);
    expect(attempts(run.denied, `${box.outside}/x`)).toBe(100_000);
    expect(run.denied.length).toBeLessThan(10);
    expect(run.denied.at(-1)).toMatchObject({ path_or_addr: box.key, severity: "critical", count: 1 });
    expect(run.result.denials).toEqual({ total: 100_001, by_severity: { medium: 100_000, critical: 1 } });
  });

  test("35 live children are stopped under a limit of 30", async () => {
    const box = makeSandbox(setup);
    const flags = box.policy("process_limits: { max_fanout: 30 }");
    const run = await box.run("i=0; while [ $i -lt 35 ]; do sleep 20 & i=$((i+1)); done; wait", { flags });
    expect(run.status).toBe(123);
    expect(run.denied).toMatchObject([
      { kind: "process_fanout", severity: "high", raw_detail: { children: 31, limit: 30 } },
    ]);
    expect(run.events.filter(({ kind }) => kind === "process_spawn")).toHaveLength(30);
  });

  test("orphans count against the process that brought them about", async () => {
    const box = makeSandbox(setup);
    const flags = box.policy("process_limits: { max_fanout: 5 }");
    const run = await box.run("for i in 1 2 3 4 5 6 7 8; do (sleep 20 &); done", { flags });
    expect(run.result.cause.event.kind).toBe("process_fanout");
  });

  test("depth above the limit is flagged and not blocked", async () => {
    const box = makeSandbox(setup);
    box.write("nest", "if [ $1 -gt 0 ]; then sh nest $(($1 - 1)); true; else echo bottom; fi");
    expect((await box.run(["sh", "nest", "4"])).denied).toEqual([]);
    const run = await box.run(["sh", "nest", "5"]);
    expect(run).toMatchObject({ status: 0, stdout: "bottom\n" });
    expect(run.denied).toMatchObject([{ kind: "process_depth", severity: "low", blocked: false }]);
  });

  test("an exec from a second thread is followed", async () => {
    const run = await makeSandbox(setup).python(`
import os, threading, time
threading.Thread(target=os.execv, args=("/bin/sh", ["sh", "-c", "exit 7"])).start(); time.sleep(30)`);
    expect(run.status).toBe(7);
    expect(run.events.filter(({ kind }) => kind === "process_exec").at(-1).raw_detail.argv).toEqual([
      "sh",
      "-c",
      "exit 7",
    ]);
  });

  test("a blocked program is denied by name, also as a script's interpreter", async () => {
    const box = makeSandbox(setup);
    box.write("script", "#!/usr/bin/perl\nprint 'ran';", 0o755);
    const run = await box.run("perl -e 'print 1'; ./script; echo end", {
      flags: box.policy("processes: { blocked_programs: [perl] }"),
    });
    expect(run.stdout).toBe("end\n");
    expect(new Set(run.denied.map(({ rule }) => rule))).toEqual(new Set(["processes.blocked_programs"]));
    expect(new Set(run.denied.map(({ pid }) => pid)).size).toBe(2);
  });
});
