import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { seedEmptyDatabase } from "../support/empty-database";
import {
  CHECKOUT,
  dependOnPackage,
  installedPackage,
  npm,
  type InstalledPackage,
} from "../support/installed-package";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";
import { THOROUGH } from "../support/thorough";

const ADMIN_TOKEN = "an-admin-token-for-the-installed-console";

let installed: InstalledPackage;
beforeAll(async () => {
  assertOnlyLoopback();
  installed = await installedPackage();
});

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();

/** A user with a decoy key, and a folder to work in. */
function newUser() {
  const folder = temporaryFolder();
  const [home, cwd, ownHome] = [join(folder, "home"), join(folder, "work"), join(folder, "sandbox-audit")];
  const key = join(home, ".ssh/id_ed25519");
  mkdirSync(join(home, ".ssh"), { recursive: true });
  mkdirSync(cwd);
  writeFileSync(key, "decoy");
  const env: any = { PATH: process.env.PATH, HOME: home, SANDBOX_AUDIT_HOME: ownHome };
  const run = (program: string, ...args: string[]) =>
    spawnSync(program, args, { cwd, env, encoding: "utf8" });
  return { cwd, env, key, ownHome, run };
}

async function expectDemoAndJobToWork(command: string) {
  const { cwd, env, key, ownHome, run } = newUser();
  await seedEmptyDatabase(ownHome);
  const demo = spawn(command, ["demo", "--port", "0"], {
    cwd,
    env: { ...env, SANDBOX_AUDIT_ADMIN_TOKEN: ADMIN_TOKEN },
  });
  const closed = once(demo, "close");
  onTestFinished(async () => {
    demo.kill();
    await closed;
  });
  let output = "";
  for (const stream of [demo.stdout, demo.stderr]) stream.on("data", (text) => (output += text));
  await expect
    .poll(() => output.includes("Ctrl-C") || demo.exitCode !== null, { timeout: 100_000 })
    .toBe(true);
  expect(output).toContain("ready at");
  expect(output).not.toContain("instead of");

  const job = run(
    command,
    "run",
    "--analysis-id",
    "installed",
    "--",
    "sh",
    "-c",
    `cat ${key}; sleep 9; echo on`,
  );
  expect(job, job.stderr).toMatchObject({ status: 123, stdout: "" });

  const url = /ready at (\S+)/.exec(output)![1];
  const get = (path: string) => fetch(url + path, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  expect(await (await get("/api/senate/analyses/installed")).json()).toMatchObject({ status: "quarantined" });
  const { reviews } = await (await get("/api/senate/reviews?status=open")).json();
  expect(reviews.map((review: any) => review.analysis_id).sort()).toEqual([
    "demo-fan-out",
    "demo-read-key",
    "installed",
  ]);
  expect(run(command, "run", "--analysis-id", "installed", "--", "echo", "again").stdout).toBe("");

  const page = await (await fetch(/\S+\/setup\?token=\S+/.exec(output)![0])).text();
  const assets = [...new Set(page.match(/\/_next\/static\/[^"\\]+\.(js|css)/g))];
  expect(assets).toEqual(
    expect.arrayContaining([expect.stringMatching(/css$/), expect.stringMatching(/js$/)]),
  );
  for (const asset of assets) expect((await get(asset)).status, asset).toBe(200);
}

test("installed from the tarball, the demo works, and a job is stopped, quarantined and put up for review", () =>
  expectDemoAndJobToWork(installed.command));

test("the tarball holds all that was built, and nothing of the checkout or its machine", () => {
  const files = filesUnder(installed.root);
  const built = filesUnder("dist").filter((name) => name !== ".built-at");
  expect(files.filter((name) => name.startsWith("dist/"))).toEqual(built.map((name) => `dist/${name}`));
  expect(readdirSync(installed.root).sort().join(" ")).toBe(
    "CHANGELOG.md LICENSE README.md deploy dist docs drizzle examples package.json python",
  );
  expect(files.filter((name) => /(^|\/)\.env|\.map$|\.test\.|\.node$|(?<!\.d)\.tsx?$/.test(name))).toEqual(
    [],
  );
  // A checkout at a path as short as /app would be found in every route's name.
  const ownPath = new RegExp(`(^|["'\`]|file://)${CHECKOUT.replace(/\W/g, "\\$&")}("|/node_modules)`);
  expect(files.filter((name) => ownPath.test(readFileSync(join(installed.root, name), "latin1")))).toEqual(
    [],
  );
});

test("the tarball has the licences of what is bundled", () => {
  const notices = readFileSync(join(installed.root, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["next", "react", "commander", "yaml", "pg", "d3-shape", "@codemirror/view"]) {
    expect(notices).toContain(`\n${name} `);
  }
  expect(notices).toContain(readFileSync("node_modules/yaml/LICENSE", "utf8").trim());
});

test("bytecode that another Node made is never loaded", () => {
  const { cwd, run } = newUser();
  const copy = join(temporaryFolder(), "dist");
  cpSync(join(installed.root, "dist"), copy, {
    recursive: true,
    filter: (path) => !path.endsWith("/console"),
  });
  symlinkSync(join(installed.project, "node_modules"), join(copy, "../node_modules"));
  // V8 checks only the source's length, so it takes the old bytecode for this source too.
  const bundle = join(copy, "bundles/run.js");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("Usage:", "USAGE:"));
  const help = () => run(process.execPath, join(copy, "cli.js"), "run", "--help").stdout;
  expect(help()).toContain("Usage:");

  for (const name of readdirSync(join(copy, "bundles")).filter((each) => each.endsWith(".cache"))) {
    renameSync(join(copy, "bundles", name), join(copy, "bundles", name.replace(process.version, "v20.0.0")));
  }
  expect(help()).toContain("USAGE:");
  const job = run(process.execPath, join(copy, "cli.js"), "run", "--offline", "--", "pwd");
  expect(job, job.stderr).toMatchObject({ status: 0, stdout: `${cwd}\n` });
});

test("the library's example runs, by import and by require, and loads no other package", async () => {
  const { cwd, key, run } = newUser();
  await dependOnPackage(cwd);
  cpSync(join(installed.root, "examples/ask-policy.mjs"), join(cwd, "example.mjs"));
  symlinkSync(key, join(cwd, "notes.txt"));
  const example = run(process.execPath, "example.mjs");
  expect(example.stdout.split("\n"), example.stderr).toEqual([
    expect.stringMatching(/^Connecting to data.example.com:443 is allowed by .*line 3/),
    expect.stringMatching(/^Connecting to pastebin.com:443 is denied .* critical/),
    expect.stringContaining(`Reading ${key} is denied`),
    expect.stringContaining(`Writing ${cwd}/report.csv is allowed`),
    "",
  ]);

  const script = `const { PolicyError } = require("sandbox-audit");
    import("sandbox-audit").then((all) => console.log(all.PolicyError === PolicyError, ...Object.keys(require.cache)))`;
  expect(run(process.execPath, "-e", script).stdout).toBe(`true ${installed.root}/dist/library.js\n`);
});

test("the agent loop's stand-in corrects itself from the violations block", async () => {
  const { cwd, run } = newUser();
  await dependOnPackage(cwd);
  cpSync(join(installed.root, "examples/agent-loop.mjs"), join(cwd, "example.mjs"));
  const example = run(process.execPath, "example.mjs");
  const denied = /> (\S+\/shared\/report.txt)/.exec(example.stdout)?.[1];
  expect(example).toMatchObject({ status: 0, stderr: "" });
  expect(example.stdout.split("\n").slice(1)).toEqual([
    expect.stringContaining("Permission denied"),
    expect.stringMatching(/^exit [12]$/),
    "<sandbox_violations>",
    `deny file-write* ${denied}`,
    "</sandbox_violations>",
    expect.stringMatching(/^scripted model: .* > report.txt/),
    "3 files checked",
    "exit 0",
    "scripted model: The report is in report.txt.",
    "",
  ]);
});

test("the library's types check in a project that has only Node's", async () => {
  const { cwd, run } = newUser();
  await dependOnPackage(cwd);
  mkdirSync(join(cwd, "node_modules/@types"));
  symlinkSync(join(CHECKOUT, "node_modules/@types/node"), join(cwd, "node_modules/@types/node"));
  const source = `import { parsePolicy, PolicyError, type AuditEvent, type RunResult, type Severity } from "sandbox-audit";
    export const severity: Severity = parsePolicy("version: 1").judge("read", "/data").severity;
    export const worst = (result: RunResult): AuditEvent | null => result.worst_denial;
    export const line = (error: unknown) => error instanceof PolicyError && error.issues[0].line;
    // @ts-expect-error There is no such action.
    parsePolicy("").judge("eat", "/data");
    // @ts-expect-error There is no such kind.
    export const kind: AuditEvent["kind"] = "fs_eat";

    import { ApiError, auditedRun, ConsoleClient, formatViolations, type Review } from "sandbox-audit";
    export async function host(client: ConsoleClient) {
      const run = auditedRun(["ls"], { stdin: process.stdin, stdout: process.stdout, sinks: [({ seq }) => seq] });
      for await (const event of run) event satisfies AuditEvent;
      (await run.result).violations_block.concat(formatViolations(run.violations.drain()));
      // @ts-expect-error There is no such level.
      auditedRun(["ls"], { isolation: "tight" });

      for await (const review of client.list("GET /api/senate/reviews")) review satisfies Review;
      for await (const { events } of client.feed({ query: { severity: ["high"] } })) events satisfies AuditEvent[];
      const params = { id: "a" };
      (await client.request("GET /api/senate/analyses/{id}", { params })).status satisfies string;
      // @ts-expect-error It needs its id.
      await client.request("GET /api/senate/analyses/{id}");
      // @ts-expect-error There is no such verdict.
      await client.request("POST /api/senate/reviews/{id}/verdict", { params, body: { verdict: "fine" } });
      // @ts-expect-error It has no pages.
      client.list("GET /api/senate/tokens");
    }
    export const isStale = (error: unknown) => error instanceof ApiError && error.code === "conflict";`;
  for (const name of ["uses.mts", "uses.cts"]) writeFileSync(join(cwd, name), source);
  const flags = "--noEmit --strict --module node16 --lib es2022 --types node --skipDefaultLibCheck".split(
    " ",
  );
  const tsc = run(
    process.execPath,
    join(CHECKOUT, "node_modules/typescript/bin/tsc"),
    ...flags,
    "uses.mts",
    "uses.cts",
  );
  expect(tsc, tsc.stdout).toMatchObject({ status: 0 });
});

test("npm builds a folder before it packs it, but not when it installs the folder's dependencies", async () => {
  const folder = temporaryFolder();
  for (const name of ["prepare.js", "bootstrap.js"]) cpSync(`scripts/${name}`, join(folder, "scripts", name));
  const { prepare } = JSON.parse(readFileSync("package.json", "utf8")).scripts;
  const scripts = { prepare, build: "mkdir dist && echo building && touch dist/cli.js" };
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ name: "stand-in", version: "1.0.0", type: "module", scripts }),
  );
  await npm(folder, "install");
  expect(existsSync(join(folder, "dist"))).toBe(false);
  const [packed] = JSON.parse(await npm(folder, "pack", "--dry-run", "--json"));
  expect(packed.files).toContainEqual(expect.objectContaining({ path: "dist/cli.js" }));

  // Unless it is silent, npm prints the script's name on stdout, before the tarball's.
  rmSync(join(folder, "dist"), { recursive: true });
  const [, tarball] = /^npm install -g (".*")/m.exec(readFileSync("docs/getting-started.md", "utf8"))!;
  const env = { PATH: process.env.PATH, HOME: temporaryFolder(), NODE_ENV: "test" } as const;
  const named = spawnSync("sh", ["-c", `echo ${tarball}`], { cwd: folder, env, encoding: "utf8" });
  expect(named).toMatchObject({
    stdout: "./stand-in-1.0.0.tgz\n",
    stderr: expect.stringContaining("building"),
  });
});

// These take every dependency from npm's cache, and the git URL stands for the last commit.
if (THOROUGH) {
  test("installed from a git URL, the same holds", { timeout: 900_000 }, async () => {
    const project = temporaryFolder();
    writeFileSync(join(project, "package.json"), "{}");
    const commit = spawnSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" }).stdout.trim();
    await npm(project, "install", `git+file://${CHECKOUT}#${commit}`);
    await expectDemoAndJobToWork(join(project, "node_modules/.bin/sandbox-audit"));
  });

  test("installed globally, the same holds", { timeout: 300_000 }, async () => {
    const prefix = temporaryFolder();
    await npm(prefix, "install", "--global", "--prefix", prefix, installed.tarball);
    await expectDemoAndJobToWork(join(prefix, "bin/sandbox-audit"));
  });
}
