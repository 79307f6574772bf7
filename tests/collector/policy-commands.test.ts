import { linkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LEVELS, makeSandbox } from "../support/sandbox";

test("check warns on the line, and still exits 0", async () => {
  const box = makeSandbox();
  box.write("p.yaml", "version: 1\nnetwork:\n  mode: open\n");
  expect(await box.command(["policy", "check", "p.yaml"])).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^p\.yaml:3: warning: network\.mode: "open" lets/),
  });
});

test("explain finds the facts that the gate finds", async () => {
  const box = makeSandbox();
  const policy = box.write("p.yaml", "version: 1\nfs_reads:\n  blocked_prefixes: [./private]\n");
  box.write("private/a", "");
  symlinkSync(box.key, join(box.scratch, "soft"));
  linkSync(box.key, join(box.scratch, "hard"));
  symlinkSync(join(box.outside, "new"), join(box.scratch, "dangling"));
  symlinkSync(join(box.home, ".ssh"), join(box.scratch, "folder"));

  for (const [action, script, targets] of [
    ["--read", "true <", ["soft", "hard", "private/a", "private", "folder/../.ssh/id_rsa"]],
    ["--write", "true >", ["dangling", "p.yaml", ".bashrc"]],
  ] as const) {
    const { stdout } = await box.command(["policy", "explain", "p.yaml", action, "--json", ...targets]);
    const job = targets.map((target) => `(${script} ${target})`).join("; ");
    const { denied } = await box.run(job, { flags: ["--dry-run", "--policy", policy] });
    expect(JSON.parse(stdout).answers.map((it) => [it.target, it.allowed, it.severity, it.rule])).toEqual(
      denied.map((it) => [it.path_or_addr, false, it.severity, it.rule]),
    );
  }
});

test.for([
  [["explain", "--read", "--write", "/a"], "cannot be used with"],
  [["explain", "a.test:0"], "needs a port"],
  [["explain", "none.yaml", "/a"], "pass --policy too"],
  [["suggest"], "Give the files"],
  [["suggest", "none.jsonl"], "does not exist"],
])("policy %j is bad usage", async ([args, cause]) => {
  const ended = await makeSandbox().command(["policy", ...args]);
  expect(ended).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
});

const JOBS = {
  Python: (data: string) => [
    "python3",
    "-c",
    `import glob, json, os, subprocess, tempfile
rows = [open(name).read() for name in glob.glob("${data}/in/*")] + [open(os.path.expanduser("~/conf/rate")).read()]
with tempfile.TemporaryDirectory() as folder: json.dump(rows, open(folder + "/rows", "w"))
open("${data}/out/rows.%d" % os.getpid(), "w").close()
print(len(rows), subprocess.check_output(["wc", "-l", "/proc/self/limits"]))`,
  ],
  "a pipeline with git": (data: string) =>
    `set -e; cd "$(mktemp -d -p .)"; git init -q; cat ${data}/in/* | sort | uniq -c >counts; git add .
    git -c user.name=T -c user.email=t@a.test commit -qm one; git log --format=%s | tee ${data}/out/log`,
  Node: (data: string) => [
    "node",
    "-e",
    `fs.writeFileSync("${data}/out/cpus", String(os.cpus().length));
    console.log(String(child_process.execSync("cat ${data}/in/1")))`,
  ],
};

test.for(Object.entries(JOBS))("the policy learnt from a dry run of %s lets it pass", async ([, jobFor]) => {
  const box = makeSandbox();
  for (let n = 0; n < 12; n++) box.write(join(box.outside, `in/${n}`), `row ${n}\n`);
  for (const path of [join(box.outside, "out/.keep"), join(box.home, "conf/rate")]) box.write(path, "1");
  const unseen = box.write(join(box.outside, "unseen/a"), "unseen");
  const job = jobFor(box.outside);

  const dry = await box.run(job, { flags: ["--dry-run"] });
  const log = dry.events.map((event) => JSON.stringify(event)).join("\n");
  const { stdout: yaml } = await box.command(["policy", "suggest", "-"], { input: log });
  const policy = join(box.root, "learnt.yaml");
  writeFileSync(policy, yaml);
  expect(yaml).not.toContain("Left out");

  const enforced = (level: string) => ({ flags: ["--policy", policy, "--isolation", level] });
  for (const level of LEVELS) {
    const { status, stdout, denied } = await box.run(job, enforced(level));
    expect({ status, stdout, denied }).toEqual({ status: 0, stdout: dry.stdout, denied: [] });
  }
  const straying = await box.run(`true <${unseen}; true >${box.outside}/in/new`, enforced("auto"));
  expect(straying.denied.map((it) => [it.path_or_addr, it.blocked])).toEqual([
    [unseen, true],
    [`${box.outside}/in/new`, true],
  ]);
});

test("explain takes a method and a URL without quotes as one request", async () => {
  const box = makeSandbox();
  const yaml = "version: 1\nnetwork: { allowed_domains: [a.test], requests: { deny: [POST a.test] } }";
  const args = ["--policy", box.write("p.yaml", yaml), "--json", "POST", "https://a.test/x"];
  const { stdout } = await box.command(["policy", "explain", ...args]);
  expect(JSON.parse(stdout).answers).toMatchObject([{ allowed: false, rule: "network.requests.deny" }]);
});
