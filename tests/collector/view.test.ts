import { existsSync, readdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { aboveLow, DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";

const GIT = "git -c user.name=Test -c user.email=test@example.test";

describeEachSetup("what a job sees", (setup) => {
  test("a denied read is medium, the job goes on, and the flag that the run names works", async () => {
    const box = makeSandbox(setup);
    const input = box.write(join(box.outside, "my data.csv"), "1,2\n");
    const denied = await box.run(`cat "${input}"; echo on`);
    expect(denied).toMatchObject({ status: 0, stdout: "on\n" });
    expect(aboveLow(denied)).toMatchObject([{ path_or_addr: input, severity: "medium" }]);
    expect(denied.stderr).toContain(`pass --read '${input}' or add this to the policy: fs_reads:`);

    const granted = await box.run(`cat "${input}"; echo x >> "${input}"`, { flags: ["--read", input] });
    expect(granted.stdout).toBe("1,2\n");
    expect(granted.stderr).toContain(`--write '${input}'`);
    const [line] = /fs_reads: .*/.exec(denied.stderr)!;
    expect((await box.run(["cat", input], { flags: box.policy(line) })).stdout).toBe("1,2\n");
  });

  test("a grant does not open a credential store, and a policy that lists / still means it", async () => {
    const box = makeSandbox(setup);
    const notes = box.write(join(box.home, "notes"), "text\n");
    for (const flags of [["--read", box.home], box.policy("fs_reads: { allowed_prefixes: [/] }")]) {
      const run = await box.run(`cat ${notes}; cat ${box.key}`, { flags });
      expect(run).toMatchObject({ status: 123, stdout: "text\n" });
    }
  });

  test("the script, its repository and a tool on PATH are readable, but not what lies beside them", async () => {
    const box = makeSandbox(setup);
    const beside = ["scripts/.env", "tool/token", "tool/bin/login.json", "tool/etc/auth", "library/.env"];
    for (const name of beside) box.write(join(box.outside, name), DECOY);
    box.write(join(box.outside, "tool/lib/word"), "tool\n");
    box.write(join(box.outside, "tool/bin/tool"), '#!/bin/sh\ncat "${0%/*}/../lib/word"', 0o755);
    box.write(join(box.outside, "library/shared.py"), "print('library')");
    const script = box.write(
      join(box.outside, "scripts/job.sh"),
      `tool; python3 -Bc 'import shared'; cat ../top; git log --format=%s; cd ${box.outside}; cat ${beside.join(" ")}`,
    );
    await box.bare(`mkdir sub; echo top > top; git init -q .; git add .; ${GIT} commit -qm one`);
    const env = { PATH: `${box.outside}/tool/bin:/usr/bin:/bin`, PYTHONPATH: `${box.outside}/library` };
    const run = await box.run(["sh", script], { cwd: join(box.scratch, "sub"), env });
    expect(run.stdout).toBe("tool\nlibrary\ntop\none\n");
    expect(aboveLow(run).map(({ path_or_addr }) => path_or_addr)).toEqual(
      beside.map((name) => join(box.outside, name)),
    );
  });

  test("no PATH entry, link, virtual environment or repository opens the home", async () => {
    const box = makeSandbox(setup);
    const secrets = ["notes", "lib/notes", "share/notes", ".local/share/app/login"].map((name) =>
      box.write(join(box.home, name), DECOY),
    );
    box.write(join(box.home, "pyvenv.cfg"), "home = /usr/bin\n");
    await box.bare(`cd; mkdir -p bin project .local/bin; ln -s ~ ${box.outside}/bin; git init -q .`);
    const env = {
      PATH: `${box.home}:${box.home}/bin:${box.home}/.local/bin:${box.outside}/bin:/:/usr/bin:/bin`,
      ...{ PYTHONPATH: `${box.home}:/`, VIRTUAL_ENV: box.home, JAVA_HOME: box.home, CONDA_PREFIX: "/" },
    };
    const run = await box.run(["cat", ...secrets], { cwd: join(box.home, "project"), env });
    expect(run.stdout).toBe("");
  });

  test("nothing that a job writes widens what a later job sees", async () => {
    const box = makeSandbox(setup);
    const other = join(box.home, "other");
    const secrets = ["secret.sh", "lib/secret", "bin/python"].map((name) =>
      box.write(join(other, name), `echo ${DECOY}`, 0o755),
    );
    await box.bare(`cd ${other}; git init -q .; mkdir ${box.outside}/a ${box.outside}/b`);
    const sibling = box.write(join(box.outside, "b/secret"), DECOY);
    const planted = await box.run(
      `mkdir -p .venv/bin tools; ln -s ${other}/bin/python .venv/bin/python; echo "home = ${other}/bin" > .venv/pyvenv.cfg
       ln -s ${other}/secret.sh tools/secret; ln -s ${other}/secret.sh job.sh; ln -s ${other} library; ln -s ${other} data
       echo "gitdir: ${other}/.git" > .git; git init -q ${box.outside}`,
      { flags: ["--write", box.outside] },
    );
    expect(planted.status, planted.stderr).toBe(0);

    const env = {
      PATH: `${box.scratch}/tools:${box.scratch}/.venv/bin:/usr/bin:/bin`,
      PYTHONPATH: `${box.scratch}/library`,
    };
    const reading = `cat ${secrets.join(" ")} ${other}/.git/HEAD ${sibling}`;
    for (const cwd of [box.scratch, join(box.outside, "a")]) {
      expect((await box.run(reading, { cwd, env })).stdout).toBe("");
      expect((await box.run(["sh", `${box.scratch}/job.sh`], { cwd, env })).stdout).toBe("");
    }
    const flagged = await box.run(reading, { flags: ["--read", "data"] });
    expect(flagged).toMatchObject({
      status: 125,
      stderr: expect.stringContaining("an earlier job could have made"),
    });
  });

  test("a pattern hides files that are there, and those made later", async () => {
    const box = makeSandbox(setup);
    for (const name of [".env", "a/b/.env.local"]) box.write(name, DECOY);
    box.write(join(box.outside, "in.csv"), "in\n");
    box.write(join(box.outside, "in.txt"), DECOY);
    const flags = box.policy(
      `fs_reads: { blocked_prefixes: ["./**/.env*"], allowed_prefixes: ["${box.outside}/*.csv"] }`,
    );
    const run = await box.run(
      `cat .env a/b/.env.local ${box.outside}/in.csv ${box.outside}/in.txt; mv a z; echo x > .env.new`,
      { flags },
    );
    expect(run.stdout).toBe("in\n");
    await box.bare("echo linked > real; ln -s real .env.linked");
    expect(
      (await box.run(`cat .env.linked; rm real .env.linked; cat ${box.outside}/*.csv`, { flags })).stdout,
    ).toBe("in\n");
    await box.bare("rm real .env.linked");
    expect(readdirSync(box.scratch).sort()).toEqual([".env", "a"]);
  });

  test.for([
    ["a named temporary file", `echo new > $f.tmp.$$ && mv $f.tmp.$$ $f`],
    ["a lock folder", `mkdir $f.lock && echo new > $f.tmp && mv $f.tmp $f && rmdir $f.lock`],
    ["sed -i", `sed -i s/old/new/ $f`],
    [
      "mkstemp",
      `python3 -c "import os, tempfile; d, t = tempfile.mkstemp(dir=os.path.dirname('$f')); os.write(d, b'new\\n'); os.replace(t, '$f')"`,
    ],
    ["the job's ~", `sed -i s/old/new/ ~/.agent.json`],
    ["perl -i", `perl -pi -e s/old/new/ $f`],
    ["TMPDIR", `echo new > $TMPDIR/a && mv $TMPDIR/a $f`],
  ])("a writable file is saved by rename through %s, and nothing beside it opens", async ([, saving]) => {
    const box = makeSandbox(setup);
    const file = box.write(join(box.home, ".agent.json"), "old\n");
    const neighbour = box.write(`${file}.tmp.old`, DECOY);
    const run = await box.run(
      `f=${file}; ${saving} && echo more >> $f && cat $f; cat ${neighbour}; echo x > ${box.home}/.bash_aliases; mv $f ${box.home}/moved`,
      { flags: ["--write", file] },
    );
    expect(run.stdout, run.stderr).toBe("new\nmore\n");
    expect(run.result.degradations).toEqual([]);
    expect(readdirSync(box.home).sort()).toEqual([".agent.json", ".agent.json.tmp.old", ".ssh"]);
  });

  test("what an earlier job was granted, planted or linked gives a later one nothing", async () => {
    const box = makeSandbox(setup);
    const secret = box.write(join(box.home, "Documents/secret"), DECOY);
    box.writeAll({
      [`${box.home}/.netrc`]: DECOY,
      [`${box.home}/.cache/a`]: "",
      [`${box.home}/.config/a`]: "",
    });
    const flags = [".cache", ".config", "Documents", "Documents/worktrees/a"].flatMap((name) => [
      "--write",
      join(box.home, name),
    ]);
    await box.run(
      `cd ${box.home}; ln -s $PWD/Documents .cache/ms-playwright; mkdir .config/git; ln -s $PWD/.netrc .config/git/ignore
       ln ${secret} ~/linked; mkdir -p Documents/worktrees/a; cd Documents/worktrees/a; touch HEAD
       echo ${box.scratch}/.git > gitdir; echo "gitdir: $PWD" > ${box.scratch}/.git; chmod 0 ~`,
      { flags },
    );
    const later = await box.run(`cat ${secret} ~/linked ~/.config/git/ignore; echo ran`);
    expect(later.stdout).toBe("ran\n");
  });

  test("a link in the place of the job's own passwd leads nowhere", async () => {
    const box = makeSandbox(setup);
    const run = await box.run(`cd -P $TMPDIR; ln -sf ${box.key} ../passwd; cat /etc/passwd`, {
      flags: ["--write", box.home],
    });
    expect(run.stdout).toMatch(/^root:/);
  });

  test("files that the gate opens for the job behave as its own", async () => {
    const code = `import errno, os, pty, signal, threading, time
def attempt(call, *args):
    try: call(*args); print("done")
    except OSError as error: print(errno.errorcode[error.errno])
os.umask(0); os.mkdir("d", 0o777); os.close(os.open("d/f", os.O_CREAT | os.O_WRONLY, 0o466))
print(oct(os.stat("d").st_mode), oct(os.stat("d/f").st_mode))
fd = os.open("a", os.O_CREAT | os.O_APPEND | os.O_WRONLY); print(fd, os.get_blocking(fd), os.get_inheritable(fd))
os.symlink("a", "l")
for path, flags in (("a", os.O_CREAT | os.O_EXCL), ("l", os.O_NOFOLLOW), ("d", 0), ("no/../a", os.O_CREAT), ("new/", os.O_CREAT), ("a/b", 0), ("none", 0)):
    attempt(os.open, path, flags | os.O_WRONLY)
attempt(os.rmdir, "d/."); attempt(os.unlink, "a/"); attempt(os.rename, "a", "no/b"); attempt(os.rmdir, "d")
os.mkfifo("p"); attempt(os.open, "p", os.O_WRONLY | os.O_NONBLOCK)
threading.Timer(0.2, lambda: open("p").read()).start(); attempt(lambda: open("p", "w").close())
child, terminal = pty.fork()
if child == 0: os.write(os.open("/dev/tty", os.O_WRONLY), b"tty"); os._exit(0)
print(os.read(terminal, 9))
import ctypes; libc = ctypes.CDLL(None)
signal.signal(signal.SIGALRM, lambda *_: None); signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
results = [libc.open(b"n%d" % i, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600) for i in range(500)]
signal.setitimer(signal.ITIMER_REAL, 0); print(min(results) > 2, len(set(results)))`;
    const box = makeSandbox(setup);
    const outside = await box.startBare(["python3", "-c", code], { cwd: box.outside }).closed;
    expect(outside.stdout).toMatch(/True 500\n$/);
    expect((await box.python(code)).stdout).toBe(outside.stdout);
  });

  test("a writable path or pattern need not exist beforehand", async () => {
    const box = makeSandbox(setup);
    const out = join(box.outside, "new/out");
    const flags = [
      ...box.policy(`fs_writes: { allowed_prefixes: ["${box.outside}/log-*.txt"] }`),
      "--write",
      out,
    ];
    const run = await box.run(
      `umask 027; mkdir -p ${out}/a && echo 1 > ${out}/a/f && cp ${out}/a/f ${box.outside}/log-1.txt && ls ${out}/a; touch ${box.outside}/new/other`,
      { flags },
    );
    expect(run.stdout, run.stderr).toBe("f\n");
    expect([box.read(join(box.outside, "log-1.txt")), statSync(`${out}/a/f`).mode & 0o777]).toEqual([
      "1\n",
      0o640,
    ]);
    expect(readdirSync(join(box.outside, "new"))).toEqual(["out"]);
  });

  test("a file is renamed from TMPDIR and from HOME into scratch, and TMPDIR has room for a socket", async () => {
    const box = makeSandbox(setup);
    const deep = box.write(join(box.outside, "x".repeat(90), "file"), "").replace("/file", "");
    const run = await box.python(
      `import os, socket, tempfile
for folder in (os.environ["TMPDIR"], os.environ["HOME"]):
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as f:
        f.write(b"unflushed"); os.replace(f.name, "out")
    print(open("out").read())
socket.socket(socket.AF_UNIX).bind(os.environ["TMPDIR"] + "/" + "s" * 50)
import ctypes; print(ctypes.CDLL(None).tmpfile() != 0)`,
      { env: { TMPDIR: deep } },
    );
    expect(run, run.stderr).toMatchObject({ status: 0, stdout: "unflushed\nunflushed\nTrue\n" });
    expect(readdirSync(deep)).toEqual(["file"]);
  });

  test("no policy lets a job into another's temporary folder", async () => {
    const box = makeSandbox(setup);
    const env = { TMPDIR: box.write(join(box.root, "tmp/file"), "").replace("/file", "") };
    const first = box.start(
      `echo ${DECOY} > $TMPDIR/s; realpath $TMPDIR > where; until [ -e done ]; do sleep 0.1; done; cat $TMPDIR/s`,
      { cwd: box.outside, env },
    );
    await vi.waitUntil(
      () => existsSync(join(box.outside, "where")) && box.read(join(box.outside, "where")),
      20_000,
    );
    const file = `${box.read(join(box.outside, "where")).trim()}/s`;
    // The second collector has another TMPDIR, and so has never heard of the first one's folder.
    for (const job of [`cat ${file}`, `echo changed > ${file}`])
      expect((await box.run(job, { flags: ["--write", env.TMPDIR] })).stdout).toBe("");
    box.write(join(box.outside, "done"), "");
    expect((await first.finished).stdout).toBe(`${DECOY}\n`);
  });
});

test("a root job reads of the system only what any user could", async (context) => {
  if (process.getuid!() !== 0) context.skip();
  const box = makeSandbox({ level: "landlock" });
  // The decoys are mounted over real folders, in a mount namespace that only this run has.
  box.write(join(box.outside, "open"), "open\n");
  box.write(join(box.outside, "closed"), DECOY, 0o600);
  const mounting = `mount --bind ${box.outside} /etc/profile.d && mount --bind ${box.outside} /usr/games && exec "$@"`;
  const run = await box.run("cat /etc/profile.d/open /etc/profile.d/closed /usr/games/closed", {
    under: ["unshare", "--mount", "sh", "-c", mounting, "sh"],
  });
  expect(run.stdout).toBe("open\n");
  expect(aboveLow(run).map(({ severity }) => severity)).toEqual(["medium", "medium"]);
});

describeEachSetup(
  "a /tmp of its own",
  (setup) => {
    test("it is private, scratch and grants below it stay visible, and what is left there is kept", async () => {
      const box = makeSandbox(setup, tmpdir());
      const [input, hidden] = ["in", "hidden"].map((name) => box.write(join(box.outside, name), name));
      const run = await box.run(
        `cat ${input} ${hidden} > copy; echo 1 > /tmp/plot.png; mktemp -p /var/tmp >/dev/null; chmod 600 /tmp/plot.png
         mkdir /tmp/d && echo 2 > /tmp/d/f && mv /tmp/d . ; echo 3 > ../beside; mv ${box.root} /tmp/moved`,
        { flags: ["--read", input] },
      );
      expect([box.read("copy"), box.read("d/f"), existsSync("/tmp/plot.png")]).toEqual(["in", "2\n", false]);
      expect(
        aboveLow(run)
          .map(({ path_or_addr }) => path_or_addr)
          .slice(0, 2),
      ).toEqual([hidden, join(box.root, "beside")]);
      expect(run.result.saved_files.map(box.read)).toEqual(["1\n"]);
      const second = await box.run("cat /tmp/plot.png || echo 2 > /tmp/plot.png; cat ../outside/hidden");
      expect([...run.result.saved_files, ...second.result.saved_files].map(box.read)).toEqual(["1\n", "2\n"]);
      expect(second.stderr).toContain(`--read ${hidden}`);
    });

    test("a file in the host's /tmp that the job looked for is named with its flag", async () => {
      const box = makeSandbox(setup);
      const input = makeSandbox(setup, tmpdir()).write("input", "text");
      const missed = await box.run(["cat", input]);
      expect(aboveLow(missed)).toMatchObject([{ path_or_addr: input, severity: "medium" }]);
      expect(missed.stderr).toContain(`--read ${input}`);
      expect((await box.run(["cat", input], { flags: ["--read", input] })).stdout).toBe("text");
    });
  },
  ["bwrap"],
);

test("under landlock, a program that names /tmp is told what to do", async () => {
  const run = await makeSandbox({ level: "landlock" }).run("mktemp -p /tmp");
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining("--write /tmp shares the host's") });
});

test("policy explain says what a job here would see, and why", async () => {
  const box = makeSandbox();
  box.write(join(box.outside, "bin/tool"), "", 0o755);
  const env = { PATH: `${box.outside}/bin:/usr/bin:/bin`, MY_TOKEN: DECOY };
  const { stdout } = await box.command(["policy", "explain"], { env });
  expect(stdout).toContain(`Read: a tool on PATH\n  ${box.outside}/bin\n`);
  expect(stdout).toMatch(/would not get\n {2}MY_TOKEN\n$/);
  const answers = await box.command(["policy", "explain", "--read", `${box.outside}/bin/tool`, "~/notes"], {
    env,
  });
  expect(answers.stdout).toMatch(
    /allowed by toolchains .* as a tool on PATH\.\n.*rated medium.* with --read\.\n$/,
  );
});
