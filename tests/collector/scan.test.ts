import { existsSync, linkSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { answer, startFakeConsole } from "../support/fake-console";
import { DECOY, makeSandbox } from "../support/sandbox";

// Every script that goes to `run` is harmless, should it be started.
const MARKS = "open('ran', 'w').close()\n";
const UNSAFE = `${MARKS}from os import system as s\ns('true --token hunter2')\n`;
const VERIFY = { flags: ["--verify"] };
const findingsOf = (events: any[]) => events.filter(({ kind }) => kind === "finding");

test("scan prints text, JSON and SARIF, and exits by the worst level", async () => {
  const { write, command, policy } = makeSandbox();
  write("src/a.py", UNSAFE);
  write("src/tool", '#!/bin/sh\nrm -rf "$1"\n');
  write("src/notes.txt", "sudo");
  const scan = (...args: string[]) => command(["scan", ...args], { input: "echo prod-db" });
  const [text, json, sarif, warned, piped, missing, unknown] = await Promise.all([
    scan("src"),
    scan("--json", "src/a.py"),
    scan("--format", "sarif", "src"),
    scan("src/tool"),
    scan(...policy("scan: { blocked_patterns: [prod-db] }"), "--language", "bash", "-"),
    scan("gone.py"),
    scan("src/notes.txt"),
  ]);
  expect([text, json, sarif, warned, piped, missing, unknown].map(({ status }) => status)).toEqual([
    1, 1, 1, 0, 1, 2, 2,
  ]);
  expect(text.stdout).toMatch(
    /^src\/a.py:3: error: os.system .*\n {4}s\(.*\n[^]*1 error and 1 warning in 2 files.\n$/,
  );
  expect(JSON.parse(json.stdout).findings).toEqual([
    {
      file: "src/a.py",
      type: "shell_execution",
      level: "error",
      line: 3,
      excerpt: "s('true --token [redacted]')",
      reason: "os.system runs its command through a shell.",
    },
  ]);
  expect(JSON.parse(sarif.stdout).runs[0].results).toMatchObject([
    {
      ruleId: "shell_execution",
      level: "error",
      locations: [{ physicalLocation: { region: { startLine: 3 } } }],
    },
    { ruleId: "destructive_file_operation", level: "warning" },
  ]);
  expect(piped.stdout).toContain("[blocked_pattern]");
  expect(missing.stderr).toContain("gone.py does not exist");
  expect(unknown.stderr).toContain("--language");
});

test("an error refuses the run, wherever the command reaches it, and a dry run only records it", async () => {
  const { write, run, scratch, policy } = makeSandbox();
  write("job.py", "import helper\n");
  write("helper.py", UNSAFE);
  write("go.sh", "touch ran; env A=1 python3 job.py\n", 0o755);
  const fake = await startFakeConsole();
  fake.handle = (call) => (call.batch ? fake.accept(call) : answer(call.response, 200, { status: "active" }));
  const { config, batches } = fake;
  const env = { SANDBOX_AUDIT_URL: config.url, SANDBOX_AUDIT_TOKEN: config.token };
  const refused = await Promise.all([
    run(["./go.sh"], { ...VERIFY, online: true, env }),
    run("python3 - <<E\neval('1')\nE\ntouch ran", VERIFY),
    run("touch ran", {
      flags: ["--verify", ...policy("quarantine_at: medium\nscan: { blocked_patterns: ['ra+n'] }")],
    }),
  ]);
  expect(existsSync(join(scratch, "ran"))).toBe(false);
  expect(refused.map(({ status, result }) => [status, result.outcome, result.job_exit_code])).toEqual([
    [123, "refused", null],
    [123, "refused", null],
    [123, "stopped", null],
  ]);
  const [{ events, stderr, result }] = refused;
  const raw_detail = { source: "scan", type: "shell_execution", level: "error", file: "helper.py", line: 3 };
  expect(findingsOf(events)).toMatchObject([
    { severity: "medium", allowed: false, blocked: true, raw_detail },
  ]);
  expect(batches.flatMap((batch) => batch.events)).toEqual(events);
  expect(batches.at(-1).run).toMatchObject({ outcome: "refused", exit_code: 123 });
  expect(stderr).toContain("<sandbox_violations>\ndeny code helper.py:3 (found by --verify)\n");
  expect(stderr + JSON.stringify([events, result])).not.toContain("hunter2");

  const dry = await run(["python3", "job.py"], { flags: ["--verify", "--dry-run"] });
  expect([dry.status, existsSync(join(scratch, "ran"))]).toEqual([0, true]);
  expect(findingsOf(dry.events)).toMatchObject([{ allowed: false, blocked: false }]);
  expect(dry.stderr).toContain("would have been refused");
});

test("what cannot be scanned is a degradation, and a file that the job may not read is never quoted", async () => {
  const { write, run, home, scratch } = makeSandbox();
  const hidden = write(join(home, ".ssh/a.py"), `eval('1') or eval("'${DECOY}'")`);
  linkSync(write(join(home, ".ssh/b.py"), `eval("'${DECOY}'")`), join(scratch, "linked.py"));
  write("clean.py", "print('done')");
  const [clean, program, strict, blocked, linked] = await Promise.all([
    run(["python3", "clean.py"], VERIFY),
    run(["true"], VERIFY),
    run("node -v", { flags: ["--verify", "--fail-closed"] }),
    run(["python3", hidden], VERIFY),
    run(["python3", "linked.py"], VERIFY),
  ]);
  expect([clean.status, clean.stdout]).toEqual([0, "done\n"]);
  expect(clean.stderr).toContain("--verify found 0 errors and 0 warnings in: command line, clean.py.");
  expect(program.status).toBe(0);
  expect(program.stderr).toContain("Degraded: --verify did NOT scan the program true.");
  expect(program.stderr).not.toContain("0 errors");
  expect([strict.status, strict.stderr]).toEqual([125, expect.stringContaining("the code that node runs")]);
  expect(blocked.stderr).toContain("which the job may not read");
  expect(findingsOf(linked.events)).toMatchObject([{ blocked: true, raw_detail: { excerpt: "" } }]);
  expect(JSON.stringify([blocked, linked])).not.toContain(DECOY);
});

test("the library scans under a policy, and names bad arguments", async () => {
  const { scanCode, parsePolicy } = createRequire(import.meta.url)(resolve("dist/library.js"));
  const policy = parsePolicy("version: 1\nscan: { blocked_patterns: [prod-db] }");
  expect(await scanCode("connect('prod-db')", { language: "python" })).toEqual([]);
  expect(await scanCode("connect('prod-db')", { language: "python", policy })).toMatchObject([
    { type: "blocked_pattern", level: "error", line: 1, excerpt: "connect('prod-db')" },
  ]);
  await expect(scanCode("", { language: "ruby" })).rejects.toThrow("language must be one of");
  await expect(scanCode("", { language: "go", policy: "ci" })).rejects.toThrow("parsePolicy");
});
