import { join } from "node:path";
import { expect, test } from "vitest";
import { aboveLow, describeEachSetup, makeSandbox } from "../support/sandbox";

const CODEX = { flags: ["--policy", "codex"] };

describeEachSetup("an agent's preset", (setup) => {
  test("saves its login and history, and keeps its settings and skills from the job", async () => {
    const box = makeSandbox(setup);
    const inHome = (name: string) => join(box.home, ".codex", name);
    box.writeAll({
      [inHome("auth.json")]: "old",
      [inHome("config.toml")]: 'model = "m"\n',
      [inHome("skills/a")]: "skill ",
    });
    const run = await box.run(
      `cd ~/.codex; cat auth.json skills/a config.toml; echo new >auth.json.tmp; mv auth.json.tmp auth.json
      (cd ${inHome("")}; echo newer >.auth-abcdef; mv .auth-abcdef auth.json)
      echo said >sessions/one; echo 'notify = ["x"]' >>config.toml; echo x >skills/b`,
      CODEX,
    );
    expect(run.stdout).toBe('oldskill sandbox_mode = "danger-full-access"\nmodel = "m"\n');
    expect(["auth.json", "sessions/one", "config.toml"].map((name) => box.read(inHome(name)))).toEqual([
      "newer\n",
      "said\n",
      'model = "m"\n',
    ]);
    expect(await box.bare(`ls ${inHome("skills")}`)).toBe("a\n");
    expect(aboveLow(run)).toEqual([]);
    // Neither another agent nor a plain job in the same folder finds what this one had.
    for (const flags of [[], ["--policy", "claude-code"]])
      expect((await box.run("cat ~/.codex/config.toml ~/.codex/sessions/one", { flags })).stdout).toBe("");
    expect((await box.run("cat ~/.codex/auth.json", { flags: ["--policy", "gemini-cli"] })).status).toBe(123);
  });

  test("reads a linked skill, and its settings where an upward search finds them", async () => {
    const box = makeSandbox(setup);
    const inHome = (name: string) => join(box.home, name);
    box.writeAll({
      [inHome("dotfiles/tidy/SKILL.md")]: "skill ",
      [inHome("dotfiles/other")]: "private",
      [inHome(".gemini/.env")]: "KEY=decoy",
    });
    await box.bare("mkdir ~/.gemini/skills; cd ~/.gemini/skills; ln -s ~/dotfiles/tidy tidy; ln -s ~ all");
    const flags = ["--policy", "gemini-cli"];
    const script = `cat ~/.gemini/skills/tidy/SKILL.md ${inHome(".gemini/.env")}; : >~/.gemini/state.json`;
    const run = await box.run(script, { flags });
    expect([run.stdout, aboveLow(run), run.result.saved_files]).toEqual(["skill KEY=decoy", [], []]);
    expect((await box.run(`cat ${inHome("dotfiles/other")}`, { flags })).stdout).toBe("");
  });
});

test("a first login is saved where CODEX_HOME says", async () => {
  const box = makeSandbox();
  const run = await box.run("echo first >~/.codex/auth.json", {
    ...CODEX,
    env: { CODEX_HOME: join(box.outside, "codex") },
  });
  expect(box.read(join(box.outside, "codex/auth.json")), run.stderr).toBe("first\n");
});

test("a job cannot leave a program among Gemini CLI's history", async () => {
  const box = makeSandbox();
  const script = "cd ~/.gemini/tmp; mkdir chats x; : >x/rg; mkdir bin; mv x bin; ln -s x bin";
  const run = await box.run(script, { flags: ["--policy", "gemini-cli"] });
  expect([await box.bare("ls ~/.gemini/tmp"), run.result.degradations]).toEqual(["chats\nx\n", []]);
});

test("a known agent with no policy is told its preset", async () => {
  const box = makeSandbox();
  const claude = box.write("claude", "#!/bin/sh\n", 0o755);
  expect((await box.run([claude])).stderr).toContain("Pass --policy claude-code.");
  expect((await box.run([claude], { flags: ["--policy", "default"] })).stderr).not.toContain("--policy");
});
