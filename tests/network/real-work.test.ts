import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { assertOnlyLoopback } from "../support/namespace";
import { describeEachSetup, LEVELS, makeSandbox, slowTest } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

beforeAll(assertOnlyLoopback);

const GIT = "git -c user.name=Test -c user.email=test@example.test";

const BUILD_WHEEL = `
import zipfile
with zipfile.ZipFile("greet-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greet.py", "WORD = 'hello'")
    wheel.writestr("greet-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: greet\\nVersion: 1.0\\n")
    wheel.writestr("greet-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("greet-1.0.dist-info/RECORD", "")`;

/** Serves a folder as `http://files.test/`, by standing in as the collector's upstream proxy. */
async function withFileHost(box, policy = "extends: coding-agent") {
  const server = createServer((request, response) => {
    const path = join(
      box.outside,
      new URL(request.url!, "http://files.test").pathname.replace(/\/$/, "/index.html"),
    );
    const type = path.endsWith(".html") ? "text/html" : "application/octet-stream";
    if (existsSync(path)) response.writeHead(200, { "content-type": type }).end(readFileSync(path));
    else response.writeHead(404).end();
  });
  server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { HTTP_PROXY: `http://127.0.0.1:${(server.address() as any).port}` };
  return { env, flags: box.policy(`${policy}\nnetwork: { allowed_domains: [files.test] }`) };
}

function expectClean(run, stdout) {
  expect(run).toMatchObject({ status: 0, stdout });
  // Depth is only flagged, and installers go deeper than the default policy's limit.
  expect(run.denied.filter(({ severity, kind }) => severity !== "low" && kind !== "process_depth")).toEqual(
    [],
  );
}

const reachedFileHost = expect.objectContaining({ path_or_addr: "files.test:80", allowed: true });

async function packGreet(box) {
  const manifest = { name: "greet", version: "1.0.0" };
  box.write(join(box.outside, "package/package.json"), JSON.stringify(manifest));
  box.write(join(box.outside, "package/index.js"), "module.exports = 'hello';");
  box.write(join(box.outside, "package/.vscode/settings.json"), "{}");
  box.write(join(box.outside, "build_wheel.py"), BUILD_WHEEL);
  const versions = { "1.0.0": { ...manifest, dist: { tarball: "http://files.test/greet.tgz" } } };
  box.write(
    join(box.outside, "greet"),
    JSON.stringify({ name: "greet", "dist-tags": { latest: "1.0.0" }, versions }),
  );
  box.write(join(box.outside, "simple/greet/index.html"), '<a href="/greet-1.0-py3-none-any.whl">wheel</a>');
  box.write("package.json", "{}");
  await box.bare("tar -czf greet.tgz package; python3 build_wheel.py", { cwd: box.outside });
}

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
    expectClean(await box.run(install(`${box.outside}/greet.tgz`)), "hello\n_cacache\n");
  });

  slowTest(
    setup,
    "a virtualenv and pip install of a local wheel under the default policy, and from an index",
    async () => {
      const box = makeSandbox(setup);
      await packGreet(box);
      const install = (what) =>
        `env/bin/pip install -q --disable-pip-version-check ${what} && env/bin/python -c 'import greet; print(greet.WORD)'`;
      expectClean(await box.run(`python3 -m venv env && ${install(`${box.outside}/*.whl`)}`), "hello\n");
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
