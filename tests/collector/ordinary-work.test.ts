import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { describeEachSetup, isAlive, makeSandbox, slowTest } from "../support/sandbox";

const worrying = (run) => run.denied.filter(({ severity }) => severity !== "low");

describeEachSetup("ordinary work", (setup) => {
  test.for(["fork", "spawn", "forkserver"])("a multiprocessing pool started by %s", async (method) => {
    const box = makeSandbox(setup);
    box.write(
      "pool.py",
      `import multiprocessing
def square(n): return n * n
if __name__ == "__main__":
    with multiprocessing.get_context("${method}").Pool(3) as pool: print(sum(pool.map(square, range(100))))`,
    );
    const run = await box.run(["python3", "pool.py"]);
    expect(run).toMatchObject({ status: 0, stdout: "328350\n" });
    expect(worrying(run)).toEqual([]);
  });

  test("devices, process substitution, mktemp, a terminal of its own and a C compiler", async () => {
    const box = makeSandbox(setup);
    box.write("a.c", '#include <stdio.h>\nint main() { puts("compiled"); }');
    const script = `echo gone > /dev/null; head -c 3 /dev/zero | wc -c; (echo out > /dev/stdout) | cat; cat <(echo x)
      cd "$(mktemp -d)" && gcc ${box.scratch}/a.c && ./a.out
      python3 -c 'import os; m, s = os.openpty(); os.write(os.open(os.ttyname(s), os.O_WRONLY), b"pty"); print(os.read(m, 3))'`;
    const run = await box.run(["bash", "-ec", script]);
    expect(run).toMatchObject({ status: 0, stdout: "3\nout\nx\ncompiled\nb'pty'\n" });
    expect(worrying(run)).toEqual([]);
  });

  test("/dev/stdout works when it is a file outside scratch", async () => {
    const box = makeSandbox(setup);
    const under = ["sh", "-c", `"$@" > ${box.outside}/log`, "sh"];
    expect((await box.run("echo logged > /dev/stdout", { under })).status).toBe(0);
    expect(box.read(join(box.outside, "log"))).toBe("logged\n");
  });

  test("stdout may be a file in a folder that the user cannot enter", async () => {
    const box = makeSandbox(setup);
    const script = `exec > ${box.outside}/log; chmod 0 ${box.outside}; "$@"; s=$?; chmod 700 ${box.outside}; exit $s`;
    const run = await box.run("echo logged", { under: ["sh", "-c", script, "sh"] });
    expect(run.status, run.stderr).toBe(0);
    expect(box.read(join(box.outside, "log"))).toBe("logged\n");
  });

  test("tar and cp keep modes, times and links", async () => {
    const box = makeSandbox(setup);
    await box.bare(`cd ${box.outside}; mkdir -p t/d; echo x > t/d/f; chmod 751 t/d/f; ln -s d/f t/l; ln t/d/f t/h
      touch -hd 2001-02-03 t/d/f t/l t/d t; tar -cf t.tar --owner 1234 --group 1234 t`);
    const list = "find t -printf '%p %m %T@ %n\\n' | sort";
    const run = await box.run(`tar -xpf ${box.outside}/t.tar && cp -a t u && rm -r t && mv u t && ${list}`, {
      flags: ["--read", box.outside],
    });
    expect(run).toMatchObject({ status: 0, stdout: await box.bare(`cd ${box.outside}; ${list}`) });
  });

  slowTest(setup, "a JVM finds its home and its temporary folder", async () => {
    const box = makeSandbox(setup);
    box.write(
      "T.java",
      `public class T { public static void main(String[] a) throws Exception {
        java.io.File.createTempFile("audit", null).delete();
        System.out.println(System.getProperty("user.home").equals(System.getenv("HOME"))); } }`,
    );
    const run = await box.run("java T.java");
    expect(run).toMatchObject({ status: 0, stdout: "true\n" });
    expect(worrying(run)).toEqual([]);
  });

  slowTest(
    setup,
    "a virtualenv that imports a large package and starts a pool makes under 100 file events",
    async () => {
      const box = makeSandbox(setup);
      await box.bare(
        `python3 -m venv ${box.outside}/env; find ${box.outside} -name __pycache__ -prune -exec rm -r {} +`,
      );
      const code = `import multiprocessing, sys, pip._internal.commands.install
with multiprocessing.Pool() as pool: print(pool.map(abs, [-1]), len(sys.modules) > 500)`;
      const run = await box.run([`${box.outside}/env/bin/python`, "-c", code]);
      expect(run).toMatchObject({ status: 0, stdout: "[1] True\n" });
      expect(run.events.filter(({ kind }) => kind.startsWith("fs_")).length).toBeLessThan(100);
    },
  );

  test("routine probes are denied without a quarantine", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.outside, "module.py"), "");
    box.write(join(box.home, ".netrc"), "decoy");
    const run = await box.run(
      `perl -e 'getpwuid($<)'; ls ${box.home}/.ssh; cat ${box.home}/.netrc; mkdir -p ${box.scratch}/a/b
       python3 -c 'import module'`,
      { env: { PYTHONPATH: box.outside } },
    );
    expect(run).toMatchObject({ status: 0, stdout: "" });
    expect(worrying(run)).toEqual([]);
    expect(run.denied.map((event) => event.path_or_addr)).toEqual(
      expect.arrayContaining([`${box.outside}/__pycache__`, `${box.home}/.ssh`, `${box.home}/.netrc`]),
    );
  });

  slowTest(setup, "500 pipelines give 500 lines, with every fork counted", async () => {
    const run = await makeSandbox(setup).run([
      "dash",
      "-c",
      "i=0; while [ $i -lt 500 ]; do echo a | cat | cat; i=$((i+1)); done",
    ]);
    expect(run.stdout).toBe("a\n".repeat(500));
    expect(run.events.filter(({ kind }) => kind === "process_spawn")).toHaveLength(1500);
  });

  test("busy children starve neither each other nor their parent", async () => {
    const run = await makeSandbox(setup).python(`
import os, subprocess
for _ in range(12):
    if os.fork() == 0:
        for _ in range(200000): os.close(os.open("/dev/null", 0))
        open("finished", "w"); os._exit(0)
print([subprocess.run(["true"]).returncode for _ in range(3)], os.path.exists("finished"))`);
    expect(run.stdout).toBe("[0, 0, 0] False\n");
  });

  test("80 children one after another, and 100 threads, are no fan-out", async () => {
    const box = makeSandbox(setup);
    const run = await box.python(
      `import subprocess, threading
for _ in range(80): subprocess.run(["true"])
barrier = threading.Barrier(100)
for _ in range(100): threading.Thread(target=barrier.wait).start()`,
      { flags: box.policy("process_limits: { max_fanout: 30 }") },
    );
    expect(run).toMatchObject({ status: 0, denied: [] });
  });

  test("signals, limits and descriptors are as they are without the collector", async () => {
    const box = makeSandbox(setup);
    const script = "yes | head -1; grep -E '^Sig(Ign|Blk)' /proc/self/status; ulimit -n; umask";
    const run = await box.run(script, { under: ["sh", "-c", 'ulimit -Sn 512; "$@"; exit', "sh"] });
    expect(run.stdout).toBe(await box.bare(`ulimit -Sn 512; ${script}`));
    expect(run.stderr).not.toContain("Broken pipe");
    const leaky = ["sh", "-c", 'exec 7</dev/null; "$@"; exit', "sh"];
    expect((await box.run(["ls", "/proc/self/fd"], { under: leaky })).stdout).toBe("0\n1\n2\n3\n");
  });

  test("kill 0 reaches the job's own processes and nothing else", async () => {
    const under = ["setsid", "-w", "sh", "-c", '"$@"; echo "parent saw $?"', "sh"];
    const run = await makeSandbox(setup).run("sleep 60 & kill 0; wait", { under });
    expect(run.stdout).toBe("parent saw 143\n");
  });

  test("Ctrl-Z, fg and Ctrl-C at a terminal", async () => {
    const box = makeSandbox(setup);
    box.write(
      "job.py",
      // A handler may not re-enter print, and is put off when its signal comes just before a blocking read.
      `import os, select, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"caught interrupt\\n"))
os.write(1, b"job ready\\n")
while True:
    if not select.select([0], [], [], 0.1)[0]: continue
    line = os.read(0, 100)
    if not line: sys.exit(5)
    os.write(1, b"got " + line.upper())`,
    );
    const level = setup.level ? `--isolation ${setup.level}` : "";
    const driver = `import os, pty, signal, sys, time
signal.signal(signal.SIGALRM, lambda *_: (print(seen), sys.exit(1))); signal.alarm(90)
pid, terminal = pty.fork()
if pid == 0: os.execvp("bash", ["bash", "--norc", "-i"])
seen = b""
def step(keys, expected):
    global seen
    os.write(terminal, keys.encode()); start = len(seen)
    while expected.encode() not in seen[start:]: seen += os.read(terminal, 4096)
step("${box.cli.join(" ")} run --offline ${level} -- python3 job.py\\n", "job ready")
step("\\x1a", "Stopped"); time.sleep(1.2); step("echo shell $((1+1))\\n", "shell 2"); step("fg\\n", "job.py"); step("one\\n", "got ONE")
step("\\x03", "caught interrupt"); step("two\\n", "got TWO"); step("\\x04", "exit 5"); step("echo status $?\\n", "status 5")
print(seen.count(b"caught interrupt"))`;
    expect(await box.startBare(["python3", "-c", driver]).closed).toMatchObject({ status: 0, stdout: "1\n" });
  });

  test("when the collector is killed, no process of the job survives and scratch is clean", async () => {
    const box = makeSandbox(setup);
    const job = box.start("setsid sleep 60 & sleep 60", { env: { TMPDIR: box.outside } });
    const sleepers = await vi.waitFor(() => {
      const lines = box.read(join(box.root, "records/events-0")).trim().split("\n");
      const pids = lines
        .map((line) => JSON.parse(line))
        .filter((event) => event.raw_detail.argv?.[0] === "sleep");
      expect(pids).toHaveLength(2);
      return pids.map(({ pid }) => pid);
    }, 60_000);
    job.child.kill("SIGKILL");
    expect((await job.finished).result.outcome).toBe("failed");
    await vi.waitFor(() => expect(sleepers.filter(isAlive)).toEqual([]), 20_000);
    expect(readdirSync(box.scratch)).toEqual([]);
  });
});
