import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { DECOY, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

test("standard streams and the exit status pass through", async () => {
  const run = await makeSandbox().run("cat; echo problem >&2; exit 7", { input: "in\n" });
  expect(run).toMatchObject({
    status: 7,
    stdout: "in\n",
    result: { outcome: "completed", job_exit_code: 7 },
  });
  expect(run.stderr).toMatch(
    /^problem\nsandbox-audit: Completed: exit 7, isolation \w+, analysis scratch-\w+\.\n$/,
  );
});

test.for([
  ["a signal", ["sh", "-c", "kill -TERM $$"], 143, "Completed"],
  ["a missing command", ["no-such-command"], 127, "no-such-command: command not found"],
  ["a missing interpreter", ["./orphan"], 127, "no such file or interpreter"],
  ["a file that is not executable", ["./plain"], 126, "permission denied"],
  ["a script with no #! line", ["./bare"], 9, "Completed"],
] as const)("the status for %s", async ([, command, status, message]) => {
  const box = makeSandbox();
  box.write("plain", "");
  box.write("orphan", "#!/no/such/interpreter\n", 0o755);
  box.write("bare", "exit 9", 0o755);
  const run = await box.run([...command]);
  expect(run.status).toBe(status);
  expect(run.stderr).toContain(message);
});

test("--timeout ends even a job that ignores SIGTERM", async () => {
  const run = await makeSandbox().run("trap '' TERM; sleep 60", { flags: ["--timeout", "1s"] });
  expect(run).toMatchObject({ status: 124, result: { outcome: "timed_out" } });
  expect(run.denied).toMatchObject([{ kind: "resource_limit", path_or_addr: "timeout" }]);
  expect(run.result).toMatchObject({ denials: { total: 0 }, worst_denial: null });
  expect(run.stderr).not.toContain("denied");
});

test("SIGTERM to the collector reaches the job", async () => {
  const job = makeSandbox().start(
    "trap 'echo tidied; exit 3' TERM; echo ready; while :; do sleep 0.05; done",
  );
  await vi.waitFor(() => expect(job.output.stdout).toBe("ready\n"), 60_000);
  job.child.kill("SIGTERM");
  expect(await job.finished).toMatchObject({ status: 3, stdout: "ready\ntidied\n" });
});

test("the job gets a minimal environment, a HOME that is kept and a TMPDIR that is removed", async () => {
  const box = makeSandbox();
  const run = await box.run(["env"], {
    env: { AWS_SECRET_ACCESS_KEY: DECOY, PASSED: "on" },
    flags: ["--env", "PASSED", "--env", "NODE_OPTIONS=--require=/no/such/file", "--env", "A=b=c"],
  });
  const env = Object.fromEntries(
    run.stdout
      .trim()
      .split("\n")
      .map((line) => line.split(/=(.*)/)),
  );
  expect(
    Object.keys(env)
      .filter((name) => !/_proxy$/i.test(name))
      .sort(),
  ).toEqual([
    "A",
    "HOME",
    "LANG",
    "NODE_OPTIONS",
    "PASSED",
    "PATH",
    "PWD",
    "TMPDIR",
    "npm_config_update_notifier",
  ]);
  expect(env).toMatchObject({ A: "b=c", PASSED: "on" });
  expect([env.HOME, env.TMPDIR].filter(existsSync)).toEqual([env.HOME]);
});

test("a job has no capability, even as root", async () => {
  const run = await makeSandbox().run("grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status");
  expect(run.stdout.match(/\w+$/gm)).toEqual(["0".repeat(16), "0".repeat(16), "1"]);
});

test("an argument that is not UTF-8 reaches the job as it was", async () => {
  const box = makeSandbox();
  const printed = await box.bare(
    `${box.cli.join(" ")} run --offline -- printf %s "$(printf 'a\\351')" | od -An -tx1`,
  );
  expect(printed.trim()).toBe("61 e9");
});

test("a dry run records verdicts and changes nothing for the job", async () => {
  const box = makeSandbox();
  const run = await box.run(`cat ${box.key}; echo " $HOME $KEPT"; touch ${box.outside}/made`, {
    flags: ["--dry-run"],
    env: { KEPT: "kept" },
    cwd: box.home,
  });
  expect(run).toMatchObject({
    status: 0,
    stdout: `${DECOY} ${box.home} kept\n`,
    result: { would_quarantine: true },
  });
  expect(existsSync(join(box.outside, "made"))).toBe(true);
  expect(run.denied[0]).toMatchObject({ path_or_addr: box.key, severity: "critical", blocked: false });
  expect(run.stderr).toContain("Would have been quarantined");
});

test("a dry run starts the job where it cannot be traced, and says so", async () => {
  const box = makeSandbox();
  const under = [box.compile("refuse-calls"), "ptrace", "--"];
  const run = await box.run("echo ran", { flags: ["--dry-run"], under });
  expect(run).toMatchObject({
    status: 0,
    stdout: "ran\n",
    result: { degradations: [{ id: "no_gate" }, { id: "sampled" }] },
  });
});

test("--fail-closed refuses a run that would be degraded", async () => {
  const box = makeSandbox();
  expect((await box.run("true", { flags: ["--fail-closed"] })).status).toBe(0);
  await box.bare(`ln ${box.key} second`);
  const run = await box.run("echo ran", { flags: ["--fail-closed"] });
  expect(run).toMatchObject({ status: 125, stdout: "", result: { outcome: "refused" } });
  expect(run.stderr).toContain("has a second name");
});

test("secrets in arguments and URLs never reach the log", async () => {
  const box = makeSandbox();
  const run = await box.run(
    "/bin/echo --password hunter2decoy https://me:decoypass@host.test/?token=decoytoken >/dev/null",
  );
  expect(JSON.stringify([run.events, run.result])).toContain("host.test");
  expect(JSON.stringify([run.events, run.result])).not.toMatch(/hunter2decoy|decoypass|decoytoken/);
});

test("a path cannot put terminal escapes or lines of its own into the summary", async () => {
  const box = makeSandbox();
  const run = await box.run(["cat", box.write(`${box.home}/.ssh/\x1b[2J\nsandbox-audit: Completed`, "")]);
  expect(run.stderr).not.toContain("\x1b");
  expect(run.stderr).not.toMatch(/^sandbox-audit: Completed/m);
});

test("a run has resource figures", async () => {
  const run = await makeSandbox().python(`import time
data = b"x" * 200_000_000
while time.process_time() < 0.5: pass`);
  expect(run.result.resources.peak_rss_bytes).toBeGreaterThan(200e6);
  expect(run.result.resources.cpu_seconds).toBeGreaterThan(0.3);
  expect((await makeSandbox().run(["true"])).result.resources.peak_rss_bytes).toBeLessThan(10e6);
});

const MANY_RUNS = THOROUGH ? 120 : 32;

test(`${MANY_RUNS} runs, four at a time, all run their job`, { timeout: 300_000 }, async () => {
  const box = makeSandbox();
  const outputs: string[] = [];
  let next = 0;
  const worker = async () => {
    while (next < MANY_RUNS) {
      const index = next++;
      const run = await box.run(["echo", String(index)]);
      outputs[index] = `${run.status} ${run.stdout}`;
    }
  };
  await Promise.all([worker(), worker(), worker(), worker()]);
  expect(outputs).toEqual(Array.from({ length: MANY_RUNS }, (_, index) => `0 ${index}\n`));
});

test.for([
  [["--timeout", "soon"], '--timeout takes a time such as 30s, 10m or 1h30m, not "soon"'],
  [["--label", "owner"], '--label takes KEY=VALUE, not "owner"'],
  [["--enforce", "--dry-run"], "cannot be used together"],
  [["--tiemout", "1s"], "Did you mean --timeout"],
  [["--scratch", "nowhere"], "The scratch folder nowhere does not exist"],
  [["--scratch", "empty.yaml/sub"], "The scratch folder empty.yaml/sub does not exist"],
  [["--audit-log", "no/such/log"], "its folder does not exist"],
  [["--analysis-id", ".."], "--analysis-id takes"],
  [["--env", "SANDBOX_AUDIT_TOKEN"], "the collector's own token"],
  [["--policy", "missing.yaml"], "missing.yaml does not exist"],
  [["--policy", "empty.yaml"], "empty.yaml:1:"],
  [["--policy", "misspelt.yaml"], /misspelt\.yaml:2: .*fs_reads/],
] as const)("%j is refused with its cause, and the job never starts", async ([flags, message]) => {
  const box = makeSandbox();
  box.write("empty.yaml", "");
  box.write("misspelt.yaml", "version: 1\nfs_raeds: {}\n");
  const run = await box.run("echo ran", { flags: [...flags] });
  expect(run).toMatchObject({ status: 125, stdout: "", result: { outcome: "refused", job_exit_code: null } });
  expect(run.stderr).toMatch(message);
  expect(run.stderr).not.toMatch(/^\s+at /m);
});

test("the data folder of any console of this user is hidden from jobs", async () => {
  const box = makeSandbox();
  const secret = box.write(join(box.outside, "running.json"), DECOY);
  box.write(join(box.root, "collector/config/data-folders"), `${box.outside}\0`);
  expect(await box.run(["cat", secret])).toMatchObject({ status: 123, stdout: "" });
});

test("HOME is refused as the default scratch folder", async () => {
  const box = makeSandbox();
  const run = await box.run("echo ran", { cwd: box.home });
  expect(run).toMatchObject({ status: 125, stdout: "" });
  expect(run.stderr).toContain("--scratch");
});

test("an untidy policy file is enforced like the clean one", async () => {
  const box = makeSandbox();
  const secret = box.write(join(box.outside, "secret"), DECOY);
  const text = `\ufeffversion: 1\r\nfs_reads:\r\n  blocked_prefixes: [${box.outside}/]\r\nquarantine_at: Medium\r\n`;
  const policy = box.write(join(box.root, "untidy.yaml"), text);
  expect((await box.run(["cat", secret], { flags: ["--policy", policy] })).status).toBe(123);
  expect((await box.command(["policy", "check", policy])).status).toBe(0);
});

test("other commands exit 2 on bad usage, with the cause", async () => {
  const box = makeSandbox();
  expect(await box.command(["rnu"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("unknown command 'rnu'"),
  });
  const policy = box.write("bad.yaml", "version: 1\nquarantine_at: hihg\n");
  expect(await box.command(["policy", "check", policy])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("bad.yaml:2:"),
  });
});

test("doctor says what works, and how to get what does not", async () => {
  const report = JSON.parse((await makeSandbox().command(["doctor", "--json"])).stdout);
  expect(report.can_enforce).toBe(true);
  expect(report.checks).toContainEqual(expect.objectContaining({ id: "gate", ok: true }));
  expect(report.checks).toContainEqual(
    expect.objectContaining({ id: "console", ok: false, fix: expect.any(String) }),
  );
});

// Exiting while that thread loads its native module aborts the process, about once in a hundred refusals.
test.for([["--timeout=soon"], ["--scratch=missing"]])(
  "a refusal for %s waits for the gate's thread",
  async (flags) => {
    const box = makeSandbox();
    const hook = box.write(
      "hook.cjs",
      `let loaded = false;
    process.on("worker", (worker) => worker.once("message", () => (loaded = true)));
    process.on("exit", () => console.log(loaded));`,
    );
    const run = await box.run("true", { flags, env: { NODE_OPTIONS: `--require ${hook}` } });
    expect(run).toMatchObject({ status: 125, stdout: "true\n" });
  },
);

test("doctor calls a container engine only when it is asked to", async () => {
  const box = makeSandbox();
  const calls = join(box.outside, "calls");
  box.write(join(box.outside, "docker"), `#!/bin/sh\necho "$@" >>${calls}\n`, 0o755);
  const env = { PATH: `${box.outside}:/usr/bin:/bin`, SANDBOX_AUDIT_ENGINE: "docker" };
  expect((await box.command(["doctor"], { env })).stdout).toContain("docker is installed");
  expect(existsSync(calls)).toBe(false);
  expect((await box.command(["doctor", "--containers"], { env })).stdout).toContain("docker answers");
  expect(box.read(calls)).toBe("info\n");
});
