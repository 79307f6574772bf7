import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { makeSandbox } from "../support/sandbox";

const PARALLEL_JOB = `
import multiprocessing, os, subprocess, sys, tempfile
def work(n):
    with tempfile.NamedTemporaryFile("w") as file, tempfile.TemporaryDirectory(dir=".") as folder:
        file.write(open("in/%d" % n).read()); file.flush()
        subprocess.run(["sh", "-c", 'sort "$0" >"$1/$$"; sed -i s/a/b/ "$1/$$"; mktemp -p . >/dev/null', file.name, folder], check=True)
    draft, name = tempfile.mkstemp(dir="."); os.replace(name, "out-%d" % n)
with multiprocessing.Pool(3) as pool: pool.map(work, range(6), 1)
for name in sys.argv[1:]: open(name).read()`;

async function profiled(box, job, ...flags) {
  const file = join(box.root, "records", `profile-${Math.random()}.json`);
  const run = await box.run(job, { flags: ["--profile", file, ...flags] });
  return { ...run, file, profile: JSON.parse(box.read(file)) };
}

function runParallelJob(...extra) {
  const box = makeSandbox();
  for (const name of ["0", "1", "2", "3", "4", "5", "extra"]) box.write(`in/${name}`, "a\n");
  return profiled(box, ["python3", "-c", PARALLEL_JOB, ...extra]);
}

/** RFC 8785, for JSON with no fractions, and with none of the product's code. */
const canonical = (json) =>
  JSON.stringify(json, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );

test("ten runs of a parallel job give one id, and one more file read gives another", async () => {
  const runs = await Promise.all(Array.from({ length: 10 }, () => runParallelJob()));
  const [{ profile, file }] = runs;
  for (const run of runs) expect([run.status, run.profile.content]).toEqual([0, profile.content]);
  const id = `sandbox_${createHash("sha256").update(canonical(profile.content)).digest("hex").slice(0, 16)}`;
  expect(new Set(runs.map((run) => run.profile.run_id))).toEqual(new Set([id]));
  expect(profile.content).toMatchObject({
    files_read: expect.arrayContaining(["./in/5"]),
    files_written: expect.arrayContaining(["./<tmp>", "./out-5", "$TMPDIR/<tmp>"]),
    programs: expect.arrayContaining(["/usr/bin/sort"]),
    coverage: { files_read: "full", hosts: "full", capabilities: "not_observed" },
  });

  const more = await runParallelJob("in/extra");
  const evidence = (...args) => makeSandbox().command(["evidence", ...args]);
  const [same, added, fewer] = await Promise.all([
    evidence("diff", file, runs[9].file),
    evidence("diff", "--new-only", file, more.file),
    evidence("diff", "--new-only", more.file, file),
  ]);
  expect(same).toMatchObject({ status: 0, stdout: `The same behaviour: ${id}.\n` });
  expect(added).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^1 difference .*\nFiles read\n {2}\+ \.\/in\/extra\n$/),
  });
  expect(fewer.status).toBe(0);
});

test("a stopped run's profile can be verified, judged and shown, until it is edited", async () => {
  const box = makeSandbox();
  const secret = box.write(join(box.outside, "secret"), "decoy");
  const { status, file, profile } = await profiled(
    box,
    `cat ${secret} >copy; cat ${box.key}`,
    "--read",
    secret,
  );
  expect([status, profile.run.outcome]).toEqual([123, "stopped"]);
  expect(profile.content.denials).toMatchObject([
    { target: "~/.ssh/id_ed25519", severity: "critical", blocked: true },
  ]);

  const evidence = (...args) => box.command(["evidence", ...args], { cwd: box.root });
  const policy = box.policy(`fs_reads:\n  blocked_prefixes: [${secret}]`);
  const edited = box.write("edited.json", box.read(file).replace('"critical"', '"low"'));
  const resaved = box.write(
    "resaved.json",
    `\ufeff${JSON.stringify(profile, null, "\t").replaceAll("\n", "\r\n")}`,
  );
  const cut = box.write("cut.json", box.read(file).slice(0, 500));
  const [lint, report, ...others] = await Promise.all([
    evidence("lint", file, "--format", "sarif", ...policy),
    evidence("report", file),
    evidence("report", file, "--output", "report.html"),
    ...[resaved, edited, cut, secret].map((each) => evidence("verify", each)),
    evidence("diff", file, edited),
  ]);
  expect(lint.status).toBe(1);
  expect(JSON.parse(lint.stdout).runs[0].results).toMatchObject([
    { level: "error", message: { text: expect.stringContaining("`cat` tried to read `~/.ssh/id_ed25519`") } },
    { level: "warning", locations: [{ physicalLocation: { region: { startLine: 3 } } }] },
  ]);
  expect(report.stdout).toMatch(
    /Network egress.*File writes.*`\.\/copy`.*Configuration protection.*id_ed25519/s,
  );
  expect(box.read(join(box.root, "report.html"))).toMatch(/^<!doctype html>.*id_ed25519/s);
  expect(others.map((each) => [each.status, each.stdout + each.stderr])).toEqual([
    [0, ""],
    [0, expect.stringContaining("is an intact profile")],
    [1, expect.stringContaining("NOT intact")],
    [2, expect.stringContaining("cut short")],
    [2, expect.stringContaining("neither a profile")],
    [2, expect.stringContaining("has been changed")],
  ]);
});

test("a run that times out has a profile, which its job cannot write", async () => {
  const box = makeSandbox();
  const timedOut = await profiled(box, ": >begun; sleep 60", "--timeout", "3s");
  expect(timedOut.profile).toMatchObject({
    run: { outcome: "timed_out" },
    content: { files_written: ["./begun"] },
  });
  expect((await box.run("echo {} >p.json", { flags: ["--profile", "p.json"] })).status).toBe(2);
  expect(JSON.parse(box.read("p.json")).content.denials).toMatchObject([{ target: "./p.json" }]);
});

test("a killed collector leaves a profile that does not pass for clean", async () => {
  const box = makeSandbox();
  const { child, output, finished } = box.start("echo ready; sleep 60", { flags: ["--profile", "p.json"] });
  await vi.waitUntil(() => output.stdout, { timeout: 60_000 });
  child.kill("SIGKILL");
  await finished;
  const lint = await box.command(["evidence", "lint", "p.json"]);
  expect(lint).toMatchObject({ status: 1, stdout: expect.stringContaining("may have done more") });
});
