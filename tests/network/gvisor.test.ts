import { existsSync, readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { findProgram } from "@/collectors/linux/find-program";
import { expectUsualVerdicts, jobsFor, policyFor } from "../support/level-cases";
import { makeSandbox } from "../support/sandbox";
import { SERVER, useTestNames, webServer } from "../support/servers";
import { THOROUGH } from "../support/thorough";

beforeAll(useTestNames);

const hasRunsc = findProgram("runsc", process.env.PATH) !== undefined;
const PATIENCE = { timeout: 60_000, interval: 100 };

/** The command lines of the host's processes that name this text. */
const processesNaming = (text: string) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8");
      } catch {
        return [];
      }
    })
    .filter((line) => line.includes(text));

describe.skipIf(!hasRunsc && !process.env.CI)(hasRunsc ? "gVisor" : "gVisor (runsc is not installed)", () => {
  test.for(["brief reads, hosts and the decoy key", "fan-out"])(
    "%s are judged as at landlock",
    async (name) => {
      const { port, requests } = await webServer();
      for (const level of ["landlock", "gvisor"]) {
        const box = makeSandbox({ level, user: THOROUGH || name === "fan-out" ? "ordinary" : "root" });
        await box.bare(`for i in $(seq 200); do : >${box.outside}/$i; done`);
        const place = { inputs: box.outside, key: box.key, fetch: "curl -fs", port, address: SERVER };
        expectUsualVerdicts(
          name,
          await box.run(jobsFor(place)[name], { flags: box.policy(policyFor(place)) }),
          place,
        );
      }
      expect(requests.filter(({ headers }) => /bad|evil/.test(headers.host!))).toEqual([]);
    },
  );

  test("ordinary work succeeds on the second kernel, and the gate is out of reach", async () => {
    const box = makeSandbox({ level: "gvisor" });
    box.write(
      "job.py",
      `import os, pty, socket, sys, time
print(os.uname().release != sys.argv[1], sys.stdin.read(), os.ttyname(pty.openpty()[1]))
open("made", "w").close(); os.chmod("made", 0o600); os.utime("made", (1, 1))
server = socket.create_server(("127.0.0.1", 0)); socket.create_connection(server.getsockname())
for _ in range(5):  # A signal that comes while a call is stopped must still arrive.
    if not (child := os.fork()):
        for _ in range(20): open("made").close()
        time.sleep(100)
    time.sleep(0.005); os.kill(child, 15); os.wait()
for reach in (lambda: open("/proc/1/fd/1", "w"), lambda: open("/proc/1/mem"), lambda: os.kill(1, 10)):
    try: reach()
    except PermissionError: print("refused")
print("to stderr", file=sys.stderr); sys.exit(7)`,
    );
    const release = readFileSync("/proc/sys/kernel/osrelease", "utf8").trim();
    const run = await box.run(["python3", "job.py", release], { input: "typed" });
    expect(run, run.stderr).toMatchObject({
      status: 7,
      stdout: `True typed /dev/pts/0\n${"refused\n".repeat(3)}`,
    });
    expect(run.stderr).toContain("to stderr\n");
    expect(await box.bare("stat -c '%a %Y' made")).toBe("600 1\n");
    expect(run.denied.map(({ rule }) => rule)).toEqual([
      "other_processes",
      "other_processes",
      "collector.process",
    ]);
    expect(run.result).toMatchObject({ isolation: "gvisor", image: null, resources: { peak_processes: 2 } });
    expect(run.result.degradations.map(({ id }) => id)).toEqual(["no_landlock", "gvisor_sockets"]);
  });

  test("a connect that has to wait is not interrupted", async () => {
    const box = makeSandbox({ level: "gvisor" });
    // Python would hide an EINTR, so the call is libc's own. It waits because the backlog is full.
    const job = `import ctypes, socket, struct, threading
server = socket.create_server(("127.0.0.1", 0), backlog=1)
threading.Timer(0.3, lambda: [server.accept() for _ in range(4)]).start()
to = struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", server.getsockname()[1], 127, 0, 0, 1)
libc, clients = ctypes.CDLL(None, use_errno=True), [socket.socket() for _ in range(4)]
print([libc.connect(client.fileno(), to, len(to)) and ctypes.get_errno() for client in clients])`;
    const run = await box.run(["python3", "-c", job], { flags: ["--timeout", "30s"] });
    expect(run, run.stderr).toMatchObject({ status: 0, stdout: "[0, 0, 0, 0]\n" });
  });

  test("a reader that starts after the job has ended still gets all of its output", async () => {
    const box = makeSandbox({ level: "gvisor" });
    const lateReader = '"$@" | { until [ -e done ]; do sleep 0.1; done; sleep 3; wc -c; }';
    const run = await box.run("head -c 120000 /dev/zero; : >done", { under: ["sh", "-c", lateReader, "sh"] });
    expect(run, run.stderr).toMatchObject({ stdout: "120000\n", result: { exit_code: 0 } });
  });

  test("a job in there can be paused and resumed", async () => {
    const box = makeSandbox({ level: "gvisor" });
    const job = box.start("echo ready; until [ -e done ]; do echo >>ticks; sleep 0.01; done");
    const ticks = () => readFileSync(join(box.scratch, "ticks")).length;
    await vi.waitUntil(() => existsSync(join(box.scratch, "ticks")), PATIENCE);
    expect((await box.command(["workspace", "pause"])).status).toBe(0);
    const frozen = ticks();
    await box.bare("sleep 0.5");
    expect(ticks()).toBe(frozen);
    expect((await box.command(["workspace", "resume"])).status).toBe(0);
    await expect.poll(ticks, PATIENCE).toBeGreaterThan(frozen);
    box.write("done", "");
    expect((await job.finished).status).toBe(0);
  });

  test("nothing is left of a run that times out, or whose collector is killed", async () => {
    const box = makeSandbox({ level: "gvisor" });
    const bundles = join(box.root, "collector/environments/runs");
    const job = "setsid sleep 100 & echo ready; sleep 100";
    const [timed, killed] = [box.start(job, { flags: ["--timeout", "1s"] }), box.start(job)];
    await vi.waitUntil(() => killed.output.stdout, PATIENCE);
    expect(processesNaming(bundles)).not.toEqual([]);
    killed.child.kill("SIGKILL");
    expect((await timed.finished).status).toBe(124);
    await expect.poll(() => processesNaming(bundles), PATIENCE).toEqual([]);

    const [left, ...others] = readdirSync(bundles);
    expect(others).toEqual([]);
    utimesSync(join(bundles, left), 1, 1);
    const reaching = await box.run(`ls -l /bin/sh; touch ${bundles}/planted`, {
      flags: ["--scratch", box.root],
    });
    expect(reaching, reaching.stderr).toMatchObject({
      status: 123,
      stdout: expect.stringContaining("/bin/sh"),
    });
    expect(reaching.denied.at(-1).rule).toBe("collector.secrets");
    expect(readdirSync(bundles)).toEqual([]);
  });
});

test.for([
  [["--isolation", "gvisor"], "needs runsc"],
  [["--image", "anything"], "needs podman or docker"],
] as const)(
  "%j is refused where nothing provides it, and doctor says what to install",
  async ([flags, cause]) => {
    const box = makeSandbox();
    symlinkSync("/bin/sh", join(box.outside, "sh"));
    const env = { PATH: box.outside };
    const run = await box.run(": >ran", { env, flags: [...flags] });
    expect(run).toMatchObject({ status: 125, stderr: expect.stringContaining(cause) });
    expect(existsSync(join(box.scratch, "ran"))).toBe(false);
    expect((await box.command(["doctor"], { env })).stdout).toMatch(
      /Fix: Install podman.*Fix: Install runsc/s,
    );
  },
);
