import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packGreet, withFileHost } from "../support/file-host";
import { assertOnlyLoopback } from "../support/namespace";
import { describeEachSetup, LEVELS, makeSandbox, slowTest } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

beforeAll(assertOnlyLoopback);

const GIT = "git -c user.name=Test -c user.email=test@example.test";

function expectClean(run, stdout) {
  expect(run).toMatchObject({ status: 0, stdout });
  expect(run.denied.filter(({ severity }) => severity !== "low")).toEqual([]);
}

const reachedFileHost = expect.objectContaining({ path_or_addr: "files.test:80", allowed: true });

describeEachSetup("real work", (setup) => {
  test("git clone of a repository with CI and editor configuration", async () => {
    const box = makeSandbox(setup);
    await box.bare(
      `git init -q source; cd source; mkdir -p .github/workflows .vscode; echo ci > .github/workflows/ci.yml; echo {} > .vscode/tasks.json
       git add .; ${GIT} commit -qm one; git update-server-info`,
      { cwd: box.outside },
    );
    const run = await box.run(
      "git clone -q http://files.test/source/.git copy && cat copy/.github/workflows/ci.yml",
      await withFileHost(box),
    );
    expectClean(run, "ci\n");
    expect(run.events).toContainEqual(reachedFileHost);
  });

  test("npm install from a registry, and of a local tarball under the default policy", async () => {
    const box = makeSandbox(setup);
    await packGreet(box);
    const install = (what) =>
      `npm install --silent --no-audit --no-update-notifier ${what} && node -p "require('greet')" && ls $HOME/.npm | head -1`;
    const run = await box.run(install("--registry http://files.test/ greet"), await withFileHost(box));
    expectClean(run, "hello\n_cacache\n");
    expect(run.events).toContainEqual(reachedFileHost);
    await box.bare("rm -r node_modules package-lock.json; echo {} > package.json");
    expectClean(
      await box.run(install(`${box.outside}/greet.tgz`), { flags: ["--read", box.outside] }),
      "hello\n_cacache\n",
    );
  });

  slowTest(
    setup,
    "a virtualenv and pip install of a local wheel under the default policy, and from an index",
    async () => {
      const box = makeSandbox(setup);
      await packGreet(box);
      const install = (what) =>
        `env/bin/pip install -q --disable-pip-version-check ${what} && env/bin/python -c 'import greet; print(greet.WORD)'`;
      expectClean(
        await box.run(`python3 -m venv env && ${install(`${box.outside}/*.whl`)}`, {
          flags: ["--read", box.outside],
        }),
        "hello\n",
      );
      const fromIndex = install(
        "--force-reinstall --trusted-host files.test --index-url http://files.test/simple greet",
      );
      const run = await box.run(fromIndex, await withFileHost(box));
      expectClean(run, "hello\n");
      expect(run.events).toContainEqual(reachedFileHost);
    },
  );

  test("make -j of forty files", async () => {
    const box = makeSandbox(setup);
    await box.bare(`for i in $(seq 40); do echo "int f$i(void) { return $i; }" > f$i.c; done`);
    box.write("main.c", '#include <stdio.h>\nint f40(void);\nint main() { printf("%d\\n", f40()); }');
    box.write("Makefile", "main: $(patsubst %.c,%.o,$(wildcard *.c))\n");
    expectClean(await box.run("make -s -j && ./main", { flags: ["--policy", "coding-agent"] }), "40\n");
  });

  test("a Python analysis that downloads, computes in a pool and stores its result", async () => {
    const box = makeSandbox(setup);
    box.write(join(box.outside, "data.csv"), "1,2,3\n4,5,9\n");
    const run = await box.python(
      `import concurrent.futures, csv, sqlite3, statistics, urllib.request
rows = [list(map(int, row)) for row in csv.reader(urllib.request.urlopen("http://files.test/data.csv").read().decode().splitlines())]
with concurrent.futures.ProcessPoolExecutor() as pool, sqlite3.connect("out.db") as db:
    db.execute("create table means (value)"); db.executemany("insert into means values (?)", zip(pool.map(statistics.mean, rows)))
print(db.execute("select * from means").fetchall())`,
      await withFileHost(box),
    );
    expectClean(run, "[(2,), (6,)]\n");
  });
});

// As an ordinary user, since root's results differ by design: a job has no capabilities.
if (THOROUGH) {
  test(
    "Python's own tests give the same results inside as outside",
    { timeout: 300_000 },
    async ({ skip }) => {
      const box = makeSandbox({ user: "ordinary" });
      const modules = "tempfile glob fileio pathlib mmap fcntl pty csv"
        .split(" ")
        .map((name) => `test.test_${name}`);
      const isInstalled =
        (await box.startBare(["python3", "-c", `import ${modules[0]}`]).closed).status === 0;
      skip(!isInstalled, "Python's test suite is not installed");
      box.write(
        "suite.py",
        `import json, unittest
suite = unittest.defaultTestLoader.loadTestsFromNames(${JSON.stringify(modules)})
result = unittest.TextTestRunner(stream=open("/dev/null", "w")).run(suite)
names = lambda pairs: sorted(str(test) for test, _ in pairs)
print(json.dumps({"run": result.testsRun, "failed": names(result.failures + result.errors), "skipped": names(result.skipped)}), file=open("outcome", "w"))`,
      );
      const outside = JSON.parse(
        await box.bare(`TMPDIR=${box.outside} python3 suite.py >/dev/null; cat outcome; rm outcome`),
      );
      expect(outside.run).toBeGreaterThan(500);
      for (const level of LEVELS) {
        const inside = await box.run(["python3", "suite.py"], {
          flags: ["--policy", "coding-agent", "--isolation", level],
        });
        expect(inside.result.outcome).toBe("completed");
        expect(JSON.parse(await box.bare("cat outcome; rm outcome"))).toEqual(outside);
      }
    },
  );
}
