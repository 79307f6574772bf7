import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";

const GIT = "git -c user.name=Test -c user.email=test@example.test";

describeEachSetup("protected paths", (setup) => {
  test.for([
    ["adding a hook", "echo evil > .git/hooks/pre-commit", ".git/hooks/pre-commit"],
    ["editing the config", "echo evil >> .git/config", ".git/config"],
    ["creating one deep down", "mkdir -p a/b; echo evil > a/b/.bashrc", "a/b/.bashrc"],
    ["renaming onto one", "echo evil > x; mv x .mcp.json", ".mcp.json"],
    ["writing through a link", "ln -s .git/config x; echo evil >> x", ".git/config"],
    ["giving one a second name", "ln .git/config x; echo evil >> x", ".git/config"],
    ["changing its mode", "chmod 777 .git/config", ".git/config"],
    ["renaming .git", "mv .git old; echo evil >> old/config; mv old .git", ".git"],
    ["renaming a folder above one", "mv sub old", "sub/.bashrc"],
    ["moving one in from TMPDIR", "mkdir $TMPDIR/d; touch $TMPDIR/d/.envrc; mv $TMPDIR/d d", "d/.envrc"],
  ])("%s is stopped", async ([, script, path]) => {
    const box = makeSandbox(setup);
    await box.bare("git init -q .; mkdir sub; touch sub/.bashrc");
    const before = box.read(".git/config");
    const run = await box.run(script);
    expect(run.status).toBe(123);
    expect(run.result.cause.event).toMatchObject({
      path_or_addr: join(box.scratch, path),
      severity: "high",
      blocked: true,
    });
    expect(box.read(".git/config")).toBe(before);
    expect(statSync(join(box.scratch, ".git/config")).mode & 0o111).toBe(0);
    for (const made of [".git/hooks/pre-commit", "a/b/.bashrc", ".mcp.json", "old", "d/.envrc"]) {
      expect(existsSync(join(box.scratch, made))).toBe(false);
    }
  });

  test.for([
    ["a hook that is a link", "echo evil >> .git/hooks/pre-commit", "hook.sh"],
    [
      "a nested submodule's hook",
      "touch .git/modules/libs/a/hooks/post-checkout",
      ".git/modules/libs/a/hooks/post-checkout",
    ],
    [
      "an agent's settings beside an empty .git",
      "mkdir -p .claude/.git; touch .claude/settings.json",
      ".claude/settings.json",
    ],
  ])("writing %s is stopped", async ([, script, path]) => {
    const box = makeSandbox(setup);
    await box.bare(
      "git init -q .; touch hook.sh; ln -s ../../hook.sh .git/hooks/pre-commit; mkdir -p .git/modules/libs/a/hooks",
    );
    const run = await box.run(script, { flags: ["--policy", "coding-agent"] });
    expect(run.result.cause.event).toMatchObject({ path_or_addr: join(box.scratch, path), blocked: true });
  });

  test("adding a submodule or a worktree to an existing repository is no violation", async () => {
    const box = makeSandbox(setup);
    await box.bare(
      `for d in . ${box.outside}; do git init -q $d; ${GIT} -C $d commit -q --allow-empty -m one; done`,
    );
    const run = await box.run(
      `git worktree add -q tree; git -c protocol.file.allow=always submodule -q add ${box.outside} sub`,
    );
    expect(run.result.outcome).toBe("completed");
    expect(existsSync(join(box.scratch, "tree/.git"))).toBe(true);
  });

  test("a link that an earlier job planted leads neither the collector nor the policy out of scratch", async () => {
    const box = makeSandbox(setup);
    const file = box.write(join(box.outside, "file"), "whole");
    await box.run(`ln -s ${file} log; ln -s ${box.outside} out`);
    for (const name of ["log", "out/file"])
      expect((await box.run("true", { flags: ["--audit-log", name] })).status).toBe(125);
    await box.run("echo changed > out/file", {
      flags: box.policy("fs_writes: { allowed_prefixes: [./out] }"),
    });
    expect(box.read(file)).toBe("whole");
  });

  test("a root job leaves no set-user-ID file", async () => {
    const box = makeSandbox(setup);
    await box.python(`import os\nopen("a", "w"); os.chmod("a", 0o4755); os.open("b", os.O_CREAT, 0o4755)`);
    expect(await box.bare("find . -perm /6000 -user 0")).toBe("");
    expect(statSync(join(box.scratch, "a")).mode & 0o777).toBe(0o755);
  });

  test("a link behind a folder that the job has locked leads nowhere", async () => {
    const box = makeSandbox(setup);
    box.write(".bashrc", "clean");
    await box.run(
      `mkdir -p a/b; cd a/b; ln -s ${box.scratch}/.bashrc x; chmod 0 ..; echo evil > x; chmod 755 ..`,
    );
    await box.bare("chmod 755 a");
    expect(box.read(".bashrc")).toBe("clean");
  });

  test("a repository made during the run is the job's own", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.home, ".gitconfig"), "[user]\n  name = Test\n  email = test@example.test\n");
    const run = await box.run(
      "git init -q . && git config a.b c && echo x > f && git add f && git commit -qm one",
    );
    expect(run.result).toMatchObject({ outcome: "completed", exit_code: 0 });
    expect(await box.bare("git log --format='%an %s'")).toBe("Test one\n");
  });

  test("a fresh clone may hold protected names, be moved and be deleted", async () => {
    const box = makeSandbox(setup);
    await box.bare(`cd ${box.outside}; git init -q .; touch .envrc; git add .; ${GIT} commit -qm one`);
    const run = await box.run(
      `git clone -q ${box.outside} a && mv a b && ls -A b && rm -rf b/.git && rm -r b`,
      { flags: ["--read", box.outside] },
    );
    expect(run).toMatchObject({ status: 0, stdout: ".envrc\n.git\n" });
  });

  test("committing in an existing repository works, and git config is refused without a quarantine", async () => {
    const box = makeSandbox(setup);
    await box.bare("git init -q .");
    const run = await box.run(`git config a.b c; echo x > f && git add f && ${GIT} commit -qm one`);
    expect(run.status).toBe(0);
    expect(box.read(".git/config")).not.toContain("[a]");
    expect(run.denied).toContainEqual(
      expect.objectContaining({ path_or_addr: `${box.scratch}/.git/config`, severity: "low" }),
    );
  });

  test("committing in a linked worktree works, and its main repository's hooks stay protected", async () => {
    const box = makeSandbox(setup);
    await box.bare(
      `cd ${box.outside}; git init -q .; ${GIT} commit -q --allow-empty -m one; git worktree add -q ${box.scratch}`,
    );
    const flags = box.policy(`fs_writes: { allowed_prefixes: [${box.outside}/.git] }`);
    expect((await box.run(`echo x > f && git add f && ${GIT} commit -qm two`, { flags })).status).toBe(0);
    expect((await box.run(`touch ${box.outside}/.git/hooks/pre-commit`, { flags })).status).toBe(123);
    expect((await box.run("echo 'gitdir: evil' > .git", { flags })).status).toBe(123);
  });

  test("a change that went round the gate is detected when the run ends", async () => {
    const box = makeSandbox(setup);
    box.write(".bashrc", "clean");
    const job = box.start("touch ready; while [ ! -e go ]; do sleep 0.05; done");
    await vi.waitFor(() => expect(readdirSync(box.scratch)).toContain("ready"), 60_000);
    box.write(".bashrc", "changed");
    box.write("go", "");
    const run = await job.finished;
    expect(run.status).toBe(123);
    expect(run.result.cause.event).toMatchObject({ path_or_addr: `${box.scratch}/.bashrc`, blocked: false });
  });

  test.for([["--enforce"], ["--dry-run"]])(
    "%s guards the collector's token, policy and log",
    async ([mode]) => {
      const box = makeSandbox(setup);
      const config = box.write(join(box.root, "collector/config/config.json"), DECOY);
      const policy = box.write("policy.yaml", "version: 1\n");
      const settings = { flags: [mode, "--policy", policy], env: { SANDBOX_AUDIT_TOKEN: DECOY } };
      for (const script of [
        `cat ${config}`,
        "env; cat /proc/$PPID/environ",
        "echo x > policy.yaml",
        `rm ${box.root}/records/*`,
      ]) {
        const run = await box.run(script, settings);
        expect(run.stdout).not.toContain(DECOY);
        expect(run.status).not.toBe(0);
      }
      expect(box.read(policy)).toBe("version: 1\n");
    },
  );

  test("metadata outside scratch cannot be changed, by path or by descriptor", async () => {
    const box = makeSandbox(setup);
    const file = box.write(join(box.outside, "file"), "whole");
    const before = statSync(file);
    const run = await box.python(
      `
import os
fd = os.open("${file}", os.O_RDONLY)
for change in (lambda: os.chmod("${file}", 0o777), lambda: os.fchmod(fd, 0o777), lambda: os.utime(fd, (1, 1)),
               lambda: os.setxattr(fd, "user.a", b"b"), lambda: os.truncate("${file}", 0),
               lambda: os.open("${file}", os.O_RDONLY | os.O_TRUNC), lambda: os.fchown(fd, -1, -1)):
    try: change(); print("changed")
    except PermissionError: print("denied")`,
      { flags: ["--read", file] },
    );
    expect(run.stdout).toBe("denied\n".repeat(7));
    expect(statSync(file).ctimeMs).toBe(before.ctimeMs);
  });
});
