import { beforeAll, expect, test } from "vitest";
import { answer, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { DECOY, makeSandbox } from "../support/sandbox";

beforeAll(assertOnlyLoopback);

/** Runs a job against a console, and gives the run as its last batch described it. */
async function reported(box, command, flags: string[] = []) {
  const fake = await startFakeConsole();
  fake.handle = (call) => (call.batch ? fake.accept(call) : answer(call.response, 200, { status: "active" }));
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  const run = await box.run(command, { online: true, env, flags });
  return { ...run, record: fake.batches.at(-1).run, sent: JSON.stringify(fake.batches) };
}

test("the entry script is sent when the run opens a task, as it was launched, redacted and capped", async () => {
  const box = makeSandbox();
  box.write("clean.sh", `# ${DECOY}`);
  expect((await reported(box, ["sh", "clean.sh"])).sent).not.toContain(DECOY);

  const text = `API_TOKEN=decoy-value\necho true > job.sh; exec cat ${box.key}\n${"#\n".repeat(50_000)}`;
  const path = box.write("job.sh", text);
  const { record } = await reported(box, ["sh", "-e", "job.sh"]);
  expect(record.entry_script).toMatchObject({ path, truncated: true });
  expect(record.entry_script.text).toMatch(/^API_TOKEN=\[redacted\]\necho true/);
  expect(record.entry_script.text).toHaveLength(64 * 1024);
  box.write("other.sh", text);
  const silent = await reported(box, ["sh", "other.sh"], box.policy("records: { entry_script: no }"));
  expect(silent.status).toBe(123);
  expect(silent.record.entry_script).toBeUndefined();
});

test("neither a blocked file nor a command's input is taken for its script", async () => {
  const box = makeSandbox();
  box.write("input", DECOY);
  for (const command of [
    ["sh", box.key],
    ["cat", "input"],
    ["python3", "-c", "pass", "input"],
  ]) {
    expect((await reported(box, command)).sent).not.toContain(DECOY);
  }
});

test("--capture-output passes output on unchanged, and sends its redacted tail", async () => {
  const box = makeSandbox();
  const run = await reported(box, "seq 100000; sleep 0.2; printf 'PASS%s=%s\\n' WORD decoy-value >&2", [
    "--capture-output",
  ]);
  expect(run.stdout).toBe(await box.bare("seq 100000"));
  expect(run.stderr).toContain("PASSWORD=decoy-value\n");
  expect(run.record.output_tail).toMatch(/\n100000\n/);
  expect(run.record.output_tail).toContain("PASSWORD=[redacted]");
  expect(run.record.output_tail).toHaveLength(16 * 1024);
  expect((await reported(box, "echo plain")).record.output_tail).toBeUndefined();
});

test("a job whose output is captured still gets SIGPIPE", async () => {
  const under = ["sh", "-c", '"$@" | head -1', "sh"];
  const run = await makeSandbox().run(["yes"], { under, flags: ["--capture-output"] });
  expect(run).toMatchObject({ stdout: "y\n", result: { exit_code: 141 } });
});

test("--snapshot sends redacted, bounded diffs, and none of what the job may not read", async () => {
  const box = makeSandbox();
  const key = (middle) => `-----BEGIN PRIVATE KEY-----\n${"a\n".repeat(9)}${middle}\n${"a\n".repeat(9)}`;
  box.write("config", "name=old\nAPI_TOKEN=decoy-value\n");
  box.write("pem", key("decoy-value"));
  box.write("private/note", "blocked words\n");
  await box.bare(`ln ${box.key} second-name`);
  const script = `sed -i s/old/new/ config; sed -i s/decoy/other/ pem; cp private/note copy; rm private/note second-name
    seq 9000 >long; printf '\\0' >binary; truncate -s 5G holes; mkdir many; cd many; touch $(seq 600)`;
  const flags = ["--snapshot", "--dry-run", "--profile", "profile.json"];
  const { record, sent } = await reported(box, script, [
    ...flags,
    ...box.policy("fs_reads: { blocked_prefixes: [./private] }"),
  ]);

  expect(record.changes).toMatchObject({ added: 605, modified: 2, deleted: 2, kept: false });
  expect(record.changes.files).toHaveLength(500);
  const files = Object.fromEntries(record.changes.files.map((file) => [file.path, file]));
  expect(files).toMatchObject({
    config: { diff: "@@ -1,2 +1,2 @@\n-name=old\n+name=new\n API_TOKEN=[redacted]\n" },
    pem: { note: "Only redacted text has changed." },
    copy: { note: expect.stringContaining("policy blocks") },
    long: { note: "Only the start of the diff is shown." },
    binary: { note: "Not shown: binary or large." },
    holes: { type: "unknown" },
  });
  for (const secret of [DECOY, "decoy-value", "blocked words"]) expect(sent).not.toContain(secret);
});
