import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { RAW_CALLS } from "../support/raw-calls";
import { aboveLow, attempts, describeEachSetup, isAlive, makeSandbox } from "../support/sandbox";

const STRACE = ["strace", "-f", "-o", "/dev/null"];

const ofKind = (events, wanted) => events.filter(({ kind }) => kind === wanted);

describeEachSetup("a job that traces its own processes", (setup) => {
  test("gdb runs a program to a breakpoint, and changes it", async () => {
    const box = makeSandbox(setup);
    const commands = ["break add", "run", "set var a = 10", "continue"].flatMap((each) => ["-ex", each]);
    const run = await box.run([
      "gdb",
      "-q",
      "-batch",
      ...commands,
      box.compile("leaks", "-g", "-O0", `-fdebug-prefix-map=${process.cwd()}=/nonexistent`),
    ]);
    expect(run.stdout).toMatch(/Breakpoint 1, add \(a=2, b=3\)[^]*^13$[^]*exited normally/m);
    expect(run.stderr).not.toContain("/mem");
    expect(run).toMatchObject({ status: 0, result: { degradations: [] } });
    expect(aboveLow(run)).toEqual([]);
  });

  test("gdb takes its breakpoints out of a child that has made no call yet", async () => {
    const box = makeSandbox(setup);
    box.write(
      "forks.c",
      `#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/wait.h>
void child(void) { _exit(0); }
int main(void) { int status = system("true"); if (!fork()) child(); wait(&status); printf("status %d\\n", status); }`,
    );
    const run = await box.run("cc -g forks.c -o forks && gdb -q -batch -ex 'break child' -ex run ./forks");
    expect(run.stdout).toContain("status 0");
    expect(aboveLow(run)).toEqual([]);
  });

  test("a debugger gets the terminal back from its program", async () => {
    const job = `import os, signal, time
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
child = os.fork()
if child == 0: time.sleep(30); os._exit(0)
os.setpgid(child, child)
os.tcsetpgrp(0, child)
os.tcsetpgrp(0, os.getpgrp())
print("back:", os.tcgetpgrp(0) == os.getpgrp())`;
    const onTerminal = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
    const run = await makeSandbox(setup).run(["python3", "-c", job], { under: onTerminal });
    expect(run.stdout).toContain("back: True");
  });

  test("strace can skip a call, and shows calls when asked to filter them", async () => {
    const box = makeSandbox(setup);
    const injected = await box.run([...STRACE, "-e", "inject=mkdir,mkdirat:error=ENOSPC", "mkdir", "made"]);
    expect(injected.stderr).toContain("No space left");
    expect(aboveLow(injected)).toEqual([]);
    const filtered = await box.run(["strace", "-f", "--seccomp-bpf", "-e", "trace=write", "echo", "a"]);
    expect(filtered.stderr).toContain('write(1, "a');
  });

  test("strace follows a pipeline, whose processes and attempts are recorded", async () => {
    const box = makeSandbox(setup);
    const file = box.write("file", "text\n");
    const run = await box.run([
      "strace",
      "-f",
      "-e",
      "trace=openat",
      "sh",
      "-c",
      `cat ${file} | tr a-z A-Z; exit 7`,
    ]);
    expect(run).toMatchObject({ status: 7, stdout: "TEXT\n", stderr: expect.stringContaining(`"${file}"`) });
    expect(run.events).toContainEqual(
      expect.objectContaining({
        path_or_addr: file,
        raw_detail: expect.objectContaining({ program: "/usr/bin/cat" }),
      }),
    );
    const programs = ofKind(run.events, "process_exec").map(({ raw_detail }) => raw_detail.argv[0]);
    expect(programs.sort()).toEqual(["cat", "sh", "strace", "tr"]);
    expect(ofKind(run.events, "process_exit")).toHaveLength(ofKind(run.events, "process_spawn").length + 1);
    expect(run.events).toContainEqual(expect.objectContaining({ kind: "other", path_or_addr: "traced" }));
  });

  test("strace attaches to a running process with threads, and leaves it running", async () => {
    const box = makeSandbox(setup);
    box.write(
      "busy.py",
      `import ctypes, os, threading, time
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))
def poll():
    while not os.path.exists("stop"): open("ready", "w").close(); time.sleep(0.01)
threading.Thread(target=poll).start()`,
    );
    const run = await box.run(`python3 busy.py & busy=$!
      until [ -e ready ]; do sleep 0.05; done
      strace -f -o log -p $busy & tracer=$!
      until grep -qs ready log; do sleep 0.05; done
      kill $tracer; wait $tracer; touch stop; wait $busy; echo $?`);
    expect(run.stdout).toBe("0\n");
    expect(aboveLow(run)).toEqual([]);
  });

  test("AddressSanitizer passes a clean program, and reports a leak", async () => {
    const box = makeSandbox(setup);
    const program = box.compile("leaks", "-fsanitize=address", "-O0");
    const [clean, leaky] = [await box.run([program]), await box.run([program, "leak"])];
    expect(clean).toMatchObject({ status: 0, stdout: "5\n" });
    expect(leaky).toMatchObject({ status: 1, stderr: expect.stringContaining("77 byte(s) leaked") });
    expect([...aboveLow(clean), ...aboveLow(leaky)]).toEqual([]);
  });

  test("a traced program that reads the key is stopped", async () => {
    const box = makeSandbox(setup);
    const run = await box.run(["strace", "cat", box.key]);
    expect(run).toMatchObject({
      status: 123,
      stdout: "",
      result: { cause: { event: { path_or_addr: box.key } } },
    });
  });

  test("200 of 200 brief reads by a traced program are recorded", async () => {
    const box = makeSandbox(setup);
    const file = box.write("file", "");
    const run = await box.run([...STRACE, "python3", "-c", `for _ in range(200): open("${file}").close()`]);
    expect(attempts(run.events, file)).toBe(200);
  });

  test("a traced process is held to blocked programs and to the limit on children", async () => {
    const box = makeSandbox(setup);
    const blocked = await box.run([...STRACE, "sh", "-c", "id"], {
      flags: box.policy("processes: { blocked_programs: [id] }"),
    });
    expect([blocked.stdout, blocked.denied[0].rule]).toEqual(["", "processes.blocked_programs"]);
    box.write("script", "#!/usr/bin/perl\nprint 1", 0o755);
    const scripted = await box.run([...STRACE, "./script"], {
      flags: box.policy("processes: { blocked_programs: [perl] }"),
    });
    expect([scripted.stdout, scripted.denied[0].rule]).toEqual(["", "processes.blocked_programs"]);
    const forks = "import os, time\nfor _ in range(15):\n  if os.fork() == 0: time.sleep(30)";
    const crowded = await box.run([...STRACE, "python3", "-c", forks], {
      flags: box.policy("process_limits: { max_fanout: 10 }"),
    });
    expect(crowded.denied[0]).toMatchObject({ kind: "process_fanout", raw_detail: { children: 11 } });
  });

  test("neither the collector nor the sandbox can be traced or written to", async () => {
    const run = await makeSandbox(setup).python(`${RAW_CALLS}
parent = os.getppid()
print(call("ptrace", 0), call("ptrace", 16, parent), call("ptrace", 0x4206, parent),
      tried(lambda: open(f"/proc/{parent}/mem", "r+b")), tried(lambda: open("/proc/self/mem", "r+b")))`);
    expect(run.stdout).toBe("EPERM EPERM EPERM EACCES ok\n");
  });

  // Its tracer is gone, it has left its session, and it has made no call that the gate could know it by.
  const HIDDEN_CHILD = `${RAW_CALLS}
import time
tracer = os.fork()
if tracer == 0:
    if os.fork() == 0:
        assert call("ptrace", 0) == "ok"
        os.setsid()
        if os.fork() == 0: time.sleep(60)
    else: os.wait()
    os._exit(0)
os.wait()`;
  const deepest = (events) => ofKind(events, "process_spawn")[2]?.pid;

  test.each(["job ends", "collector is killed"])("an untraced orphan dies when the %s", async (ending) => {
    const box = makeSandbox(setup);
    const job = box.start(
      ["python3", "-c", `${HIDDEN_CHILD}\nwhile not os.path.exists("end"): time.sleep(0.05)`],
      {
        env: { TMPDIR: box.outside },
      },
    );
    const orphan = await vi.waitFor(() => {
      const lines = box.read(join(box.root, "records/events-0")).trim().split("\n");
      const pid = deepest(lines.map((line) => JSON.parse(line)));
      expect(isAlive(pid)).toBe(true);
      return pid;
    }, 60_000);
    if (ending === "job ends") box.write("end", "");
    else job.child.kill("SIGKILL");
    await vi.waitFor(() => expect(isAlive(orphan)).toBe(false), 20_000);
    await job.finished;
  });
});
