import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { aboveLow, DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";

const GIT = "git -c user.name=Test -c user.email=test@example.test";

describeEachSetup("protected paths", (setup) => {
  test.for([
    ["adding a hook", "echo evil > .git/hooks/pre-commit", ".git/hooks/pre-commit", "high"],
    ["setting a pager", "git config core.pager evil", ".git/config", "high"],
    ["setting an unknown key", "git config a.b c", ".git/config", "medium"],
    ["writing through a link", "ln -s .git/config x; echo fsmonitor = evil >> x", ".git/config", "high"],
    [
      "moving hooks into a bare repository",
      "git init -q --bare --template= b; mkdir h; echo evil > h/update; mv h b/hooks",
      "b/hooks/update",
      "medium",
    ],
    ["making a hook runnable", "chmod +x .git/hooks/post-merge", ".git/hooks/post-merge", "high"],
    [
      "adding a nested submodule's hook",
      "touch .git/modules/libs/a/hooks/update",
      ".git/modules/libs/a/hooks/update",
      "high",
    ],
    ["writing a hook that is a link", "echo evil >> .git/hooks/pre-push", "hook.sh", "medium"],
    ["renaming onto an agent's file", "echo evil > x; mv x .mcp.json", ".mcp.json", "medium"],
    [
      "saving an agent's settings beside an empty .git",
      "mkdir -p .claude/.git; echo x > .claude/settings.json",
      ".claude/settings.json",
      "medium",
    ],
    [
      "moving an unpacked folder into place",
      "mkdir -p a/.vscode; echo x > a/.vscode/tasks.json; mv a/.vscode .",
      ".vscode/tasks.json",
      "medium",
    ],
  ])("%s is refused", async ([, script, path, severity]) => {
    const box = makeSandbox(setup);
    await box.bare(`git init -q .; touch hook.sh .git/hooks/post-merge; ln -s ../../hook.sh .git/hooks/pre-push
      mkdir -p .git/modules/libs/a/hooks`);
    const read = () => box.bare("cat .git/config hook.sh; find . -name post-merge -perm /1");
    const before = await read();
    const run = await box.run(`${script}; sleep 0.1; cat /dev/null`, { flags: ["--policy", "coding-agent"] });
    expect(aboveLow(run)).toMatchObject([{ path_or_addr: join(box.scratch, path), severity, blocked: true }]);
    expect(run.result.outcome).toBe(severity === "high" ? "stopped" : "completed");
    expect(run.stderr).toContain(`${path} was not written, because`);
    expect(await read()).toBe(before);
    for (const made of [".git/hooks/pre-commit", ".mcp.json", ".claude/settings.json", ".vscode"])
      expect(existsSync(join(box.scratch, made))).toBe(false);
  });

  test("a change to a CI file is recorded with its diff, and named with the protected files that were removed", async () => {
    const box = makeSandbox(setup);
    box.writeAll({ ".github/workflows/ci.yml": "on: push\n", ".envrc": "A=1\n" });
    const run = await box.run("sed -i s/push/fork/ .github/workflows/ci.yml; rm .envrc", {
      flags: ["--policy", "ci"],
    });
    expect(run).toMatchObject({ status: 0, denied: [] });
    expect(run.events.filter(({ raw_detail }) => raw_detail?.change)).toMatchObject([
      { raw_detail: { change: "changed", diff: expect.stringContaining("-on: push\n+on: fork") } },
      { path_or_addr: join(box.scratch, ".envrc"), raw_detail: { change: "removed" } },
    ]);
    expect(run.stderr).toMatch(/ci\.yml \(changed\), .*\.envrc \(removed\)/);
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
      "git init -q . && git config pull.ff only && echo x > f && git add f && git commit -qm one",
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

  test("committing in a linked worktree works, and its main repository's hooks stay protected", async () => {
    const box = makeSandbox(setup);
    await box.bare(
      `cd ${box.outside}; git init -q .; ${GIT} commit -q --allow-empty -m one; git worktree add -q ${box.scratch}`,
    );
    expect((await box.run(`echo x > f && git add f && ${GIT} commit -qm two`)).status).toBe(0);
    expect((await box.run(`touch ${box.outside}/.git/hooks/pre-commit`)).status).toBe(123);
    expect((await box.run("echo 'gitdir: evil' > .git")).status).toBe(123);
  });

  test.for([
    ["is not the job's violation", "completed", false],
    ["is taken for a raced write where the gate cannot make the job's calls", "stopped", true],
  ] as const)("a change from outside %s", async ([, outcome, mayRace]) => {
    const box = makeSandbox(setup);
    box.write(".git/hooks/pre-commit", "clean");
    const under = mayRace ? [box.compile("refuse-calls"), "pidfd_getfd", "--"] : [];
    const job = box.start("touch ready; while [ ! -e go ]; do sleep 0.05; done", { under });
    await vi.waitFor(() => expect(readdirSync(box.scratch)).toContain("ready"), 60_000);
    box.write(".git/hooks/pre-commit", "changed");
    box.write("go", "");
    expect((await job.finished).result.outcome).toBe(outcome);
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
import errno, os
fd = os.open("${file}", os.O_RDONLY)
for change in (lambda: os.chmod("${file}", 0o777), lambda: os.fchmod(fd, 0o777), lambda: os.utime(fd, (1, 1)),
               lambda: os.setxattr(fd, "user.a", b"b"), lambda: os.truncate("${file}", 0),
               lambda: os.open("${file}", os.O_RDONLY | os.O_TRUNC), lambda: os.fchown(fd, -1, -1)):
    try: change(); print("changed")
    except OSError as error: print("denied" if error.errno in (errno.EACCES, errno.EROFS) else error)`,
      { flags: ["--read", file] },
    );
    expect(run.stdout).toBe("denied\n".repeat(7));
    expect(statSync(file).ctimeMs).toBe(before.ctimeMs);
  });
});
