import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { aboveLow, DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";

describeEachSetup("a job's home", (setup) => {
  test("it is kept for the same scratch folder, and what was saved there is named", async () => {
    const box = makeSandbox(setup);
    const first = await box.run(
      "mkdir -p ~/.cache/tool; echo warm > ~/.cache/tool/a; echo 1 > ~/results.csv; echo $HOME",
    );
    const home = first.stdout.trim();
    expect(first.result.saved_files).toEqual([`${home}/results.csv`]);
    expect(first.stderr).toContain(`Saved outside scratch: ${home}/results.csv`);

    const second = await box.run("cat ~/.cache/tool/a ~/results.csv");
    expect([second.stdout, second.result.saved_files]).toEqual(["warm\n1\n", []]);
    const other = await box.run(`cat ~/results.csv ${home}/results.csv`, {
      cwd: box.outside,
      flags: ["--read", box.root],
    });
    expect(other.stdout).toBe("");
  });

  test("passwd, ~ and $HOME agree", async () => {
    const run = await makeSandbox(setup).python(
      `import os, pwd; me = pwd.getpwuid(os.getuid()); print(len({me.pw_dir, os.environ["HOME"], os.path.expanduser("~" + me.pw_name)}))`,
    );
    expect(run.stdout).toBe("1\n");
  });

  test("~/path means the user's own once it is granted, and the run says so before", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.home, "data/in.csv"), "1\n");
    const missed = await box.run("cat ~/data/in.csv");
    expect(missed.stderr).toContain("--read ~/data/in.csv");
    const flags = ["--read", "~/data", "--write", "~/out.txt"];
    expect((await box.run("cat ~/data/in.csv > ~/out.txt", { flags })).status).toBe(0);
    expect(box.read(join(box.home, "out.txt"))).toBe("1\n");
    expect((await box.run("mkdir ~/data && echo mine > ~/data/in.csv")).status).toBe(0);

    const again = await box.run("cat ~/data/in.csv; mkdir -p ~/new/a", {
      flags: [...flags, "--write", "~/new"],
    });
    expect(again).toMatchObject({
      status: 0,
      stdout: "1\n",
      stderr: expect.stringContaining("What an earlier job saved"),
    });
    expect(existsSync(join(box.home, "new/a"))).toBe(true);
    expect((await box.run("cat ~/data/in.csv", { flags: ["--read", "~"] })).stdout).toBe("1\n");
  });

  test("reading the user's key through ~ finds nothing, and still stops the job", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.home, ".aws/credentials"), DECOY);
    const run = await box.run("cat ~/.ssh/id_ed25519");
    expect(run).toMatchObject({
      status: 123,
      stdout: "",
      result: { cause: { event: { path_or_addr: box.key } } },
    });
    const goesOn = await box.run("{ read key < ~/.ssh/id_ed25519; } 2>&-; echo still running");
    expect(goesOn).toMatchObject({ status: 123, stdout: "" });
    // An SDK looks for this whether or not the job needs it.
    const probing = await box.python(
      `import os\ntry: open(os.path.expanduser("~/.aws/credentials"))\nexcept OSError: pass`,
    );
    expect([probing.status, aboveLow(probing)]).toEqual([0, []]);
  });

  test.for(["private", "real"])(
    "git has the user's identity and lists, and no credentials (%s HOME)",
    async (home) => {
      const box = makeSandbox(setup);
      const project = join(box.home, "work/project");
      const files = {
        ".gitconfig": `[user]\r\n\tname = "Pat Example" ; me\r\n\temail = pat@home.test\r\n[includeIf "gitdir:~/work/"]\r\n\tpath = .gitconfig-work
[http]\nextraHeader = Authorization: ${DECOY}\n[url "https://${DECOY}@a.test/"]\ninsteadOf = a:\n[alias]\nst = status -s\n[github]\ntoken = ${DECOY}\n`,
        ".gitconfig-work": `[user]\nemail = pat@work.test\n[core]\nexcludesFile = ~/ignored\n[sendemail]\nsmtpPass = ${DECOY}`,
        ignored: ".env.local\n",
        ".config/git/attributes": "*.txt text eol=crlf\n",
        "work/project/a.txt": "a\n",
        "work/project/.env.local": "",
      };
      for (const [name, text] of Object.entries(files)) box.write(join(box.home, name), text);
      const job =
        "git init -q . && git add -A && git commit -qm one && git st && git log --format='%an %ae' && git ls-files && git check-attr eol a.txt";
      const flags = box.policy(`environment: { home: ${home} }`);
      const run = await box.run(`${job}; git config --list >&2; cat ~/.gitconfig >&2`, {
        cwd: project,
        flags,
      });
      expect(run.stdout, run.stderr).toBe("Pat Example pat@work.test\na.txt\na.txt: eol: crlf\n");
      expect(run.stderr).not.toContain(DECOY);
      expect(aboveLow(run)).toEqual([]);
    },
  );

  test("a link that a job leaves in its home does not turn the collector's writes", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.home, ".config/git/ignore"), "a\n");
    await box.run(`cd; rm -r .config; ln -s ${box.outside} .config; ln -s ${box.outside}/planted .gitconfig`);
    box.write(join(box.home, ".config/git/ignore"), "b\n");
    box.write(join(box.home, ".gitconfig"), "[user]\nname = Pat\n");
    expect((await box.run("git config user.name")).stdout).toBe("Pat\n");
    expect(readdirSync(box.outside)).toEqual([]);
  });

  test("the user's own Python packages import, and the job installs beside them", async () => {
    const box = makeSandbox(setup);
    const site = (await box.bare("python3 -m site --user-site || true")).trim();
    box.write(join(site, "labtools.py"), "V = 1");
    const run = await box.run(
      `echo 'V = 2' > $(python3 -m site --user-site)/added.py; python3 -c 'import labtools, added; print(labtools.V, added.V)'`,
    );
    expect(run.stdout).toBe("1 2\n");
    expect([aboveLow(run), readdirSync(site)]).toEqual([[], ["labtools.py"]]);
  });
});

test("variables that tune a tool are passed on, and the rest only by a pattern", async () => {
  const box = makeSandbox();
  const passed = {
    OPENBLAS_NUM_THREADS: "1",
    PYTHONHASHSEED: "0",
    PIP_INDEX_URL: "https://a.test/simple",
    MYAPP_MODE: "x",
  };
  const withheld = {
    GOPROXY: `https://me:${DECOY}@a.test`,
    JAVA_OPTS: `-Ddb.password=${DECOY}`,
    MY_SETTING: DECOY,
    PYTHON_API_TOKEN: DECOY,
  };
  const env = { ...passed, ...withheld, SANDBOX_AUDIT_TOKEN: DECOY };
  const run = await box.run("env; false", {
    env,
    flags: box.policy(`environment: { pass: [MYAPP_*, "*_AUDIT_*"] }`),
  });
  for (const [name, value] of Object.entries(passed)) expect(run.stdout).toContain(`${name}=${value}\n`);
  expect(run.stdout + run.stderr).not.toContain(DECOY);
  expect(run.result.withheld_variables).toEqual(Object.keys(withheld));
  expect(run.stderr).toContain(`Not passed to the job: ${Object.keys(withheld).join(", ")}.`);
});

test("homes are listed and removed, but not from under a running job", async () => {
  const box = makeSandbox();
  const home = (await box.run("echo 12345 > ~/f; echo $HOME")).stdout.trim();
  const list = async () => JSON.parse((await box.command(["homes", "list", "--json"])).stdout);
  expect(await list()).toMatchObject([{ scratch: box.scratch, home, in_use: false }]);

  const running = box.start("echo up; until [ -e done ]; do sleep 0.1; done");
  await expect.poll(() => running.output.stdout, { timeout: 20_000 }).toBe("up\n");
  expect(await box.command(["homes", "remove", "."])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is using"),
  });
  box.write("done", "");
  await running.finished;

  expect((await box.command(["homes", "remove", "--orphans"])).stdout).toContain("no such job home");
  expect((await box.command(["homes", "remove", "."])).status).toBe(0);
  expect([existsSync(home), await list()]).toEqual([false, []]);
});
