/**
 * Runs the `sh`, `console`, `js` and `python` examples of the README and the manual against a real console.
 *
 * A page's examples run in order in one shell, which starts in an empty folder. Every command must succeed, unless
 * its line ends in `# exits N`. In a `console` block, each line without `$ ` must be printed, with `…` for any text.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { seedEmptyDatabase } from "../support/empty-database";
import { blocksOf, PAGES, type Block } from "../support/manual";
import { assertOnlyLoopback } from "../support/namespace";
import { BESIDE_TMP } from "../support/temporary-folder";

/** The examples that cannot run here, each known by some text that only it has. tests/docs/pages.test.ts still checks their commands and flags. */
const NOT_RUN = {
  "npm run demo": "installs and builds, and then runs this very test",
  "npm run bench -- startup": "is a long benchmark",
  "npm run bench:console": "is a long benchmark",
  "npm install -g": "builds and installs; package.test.ts does that",
  "serve --port 3000": "never returns; the console of this test is started by the same command",
  "--isolation container": "needs a container engine and an image from outside",
  "env exec": "needs a container engine",
  "new ContainerEnvironment": "needs a container engine",
  "systemd-run --user": "needs systemd",
  "enable --now sandbox-audit\n": "needs systemd, and changes the machine",
  "enable --now sandbox-audit-watch": "needs systemd, and changes the machine",
  "sandbox-audit distribute": "needs Citus",
  "docker compose": "needs a container engine",
  "--policy claude-code": "needs the agents; npm run test:agents runs them",
  "consoles forget": "needs a second console that is gone",
  createdb: "has a placeholder for a Postgres server, and ends with `serve`",
  standardwebhooks: "is a server that never returns",
};

/** What a page takes for granted, to be run just before the block that has this text. */
const GIVEN = {
  "examples/tetragon.jsonl": `cp -rn ${resolve("examples")} .`,
  "ci/baseline.json": `
    export RUNNER_TEMP=$PWD GITHUB_STEP_SUMMARY=$PWD/summary.md
    git init -q checkout && cd checkout && mkdir ci && printf 'test:\\n\\ttrue\\n' >Makefile
    sandbox-audit run --offline --policy ci --profile ../ci.json -- make test
    mv ../ci.json ci/baseline.json && git add . && git -c user.name=CI -c user.email=ci@example.test commit -qm Start
    git update-ref refs/remotes/origin/main HEAD`,
  "evidence lint": "cd ..",
  "import isolated_run": `export PYTHONPATH=${resolve("python")}; mkdir work; echo 'print(1)' >work/analysis.py`,
  "import Client": "export READER_TOKEN=$TOKEN",
  // The job ends as soon as the watch has recorded something.
  "watch --pid": `timeout 100 sh -c 'until test -s watched.jsonl; do sleep 0.1; done' >/dev/null 2>&1 & JOB_PID=$!`,
  // An empty database takes seconds to make in WebAssembly.
  "--data-dir restored": 'cp -r "$HOME/empty/data" restored',
};

const isExample = ({ language }) => ["sh", "console", "js", "python"].includes(language);
const isRun = ({ text }) => !Object.keys(NOT_RUN).some((mark) => text.includes(mark));
const examplesOf = (page: string) => blocksOf(page).filter(isExample).filter(isRun);

let root: string;
let home: string;
let server: TestConsole;

beforeAll(async () => {
  assertOnlyLoopback();
  mkdirSync(BESIDE_TMP, { recursive: true });
  root = realpathSync(mkdtempSync(join(BESIDE_TMP, "sandbox-audit-manual-")));
  home = join(root, "home");
  for (const folder of ["bin", "node_modules", "home/.local/share"])
    mkdirSync(join(root, folder), { recursive: true });
  symlinkSync(resolve("dist/cli.js"), join(root, "bin/sandbox-audit"));
  symlinkSync(resolve("."), join(root, "node_modules/sandbox-audit"));

  // The console keeps its files in the default folders of the same HOME, as on a reader's machine.
  await seedEmptyDatabase(join(home, "empty"));
  cpSync(join(home, "empty/data"), join(home, ".local/share/sandbox-audit"), { recursive: true });
  server = await startTestConsole({ home, env: { HOME: home, SANDBOX_AUDIT_HOME: "" } });
  const token = new URL(server.setupUrl!).searchParams.get("token");
  const admin = { token, name: "Admin", email: "admin@example.com", password: "a long enough password" };
  expect(await server.api("/api/auth/setup", { body: admin, token: null })).toMatchObject({ status: 204 });
});

afterAll(async () => {
  await server?.stop();
  if (root) rmSync(root, { recursive: true, force: true });
});

function scriptOf({ language, text }: Block) {
  if (language === "js") return `node --input-type=module <<'EXAMPLE'\n${text}EXAMPLE`;
  const given = Object.entries(GIVEN).flatMap(([mark, script]) => (text.includes(mark) ? script : []));
  if (language === "python") return [...given, `python3 -B <<'EXAMPLE'\n${text}EXAMPLE`].join("\n");
  const commands = language === "sh" ? text : text.replace(/^(?!\$ ).*/gm, "").replace(/^\$ /gm, "");
  const checked = commands.replace(/^(.*?) +# exits (\d+)$/gm, "got=0; $1 || got=$$?; test $$got = $2");
  // The shell overlooks the failure of a command that comes before `&&`.
  return [...given, checked].join("\n").replaceAll(" && ", "; ");
}

function outputOf({ language, text }: Block) {
  const lines = language === "console" ? (text.match(/^(?!\$ ).+/gm) ?? []) : [];
  const literal = (line: string) => line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return lines.map((line) => new RegExp(`^${literal(line).replaceAll("…", ".*")}$`, "m"));
}

test.each(PAGES.filter((page) => examplesOf(page).length > 0))("the examples in %s work", async (page) => {
  const examples = examplesOf(page);
  const cwd = join(root, page.replace(/\W/g, "-"), "work");
  mkdirSync(cwd, { recursive: true });
  const script = join(cwd, "../examples.sh");
  const strict = `set -Euo pipefail; trap 'echo "Failed at line $LINENO: $BASH_COMMAND"; exit 1' ERR`;
  writeFileSync(script, [strict, ...examples.map(scriptOf)].join("\n"));
  const env = {
    PATH: `${root}/bin:/usr/bin:/bin:${dirname(process.execPath)}`,
    HOME: home,
    LANG: "C.UTF-8",
    SANDBOX_AUDIT_SENSORS: "off",
    SANDBOX_AUDIT_SENDER: "off",
    SANDBOX_AUDIT_URL: server.url,
    TOKEN: server.adminToken,
  };
  const shell = spawn("bash", [script], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [shell.stdout, shell.stderr])
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [status] = await once(shell, "close");
  expect(status, output.slice(-3000)).toBe(0);
  for (const line of examples.flatMap(outputOf)) expect(output).toMatch(line);
});

test("each reason for not running an example, and each set-up, belongs to an example", () => {
  const texts = PAGES.flatMap(blocksOf)
    .filter(isExample)
    .map(({ text }) => text);
  for (const mark of Object.keys(NOT_RUN))
    expect(
      texts.filter((text) => text.includes(mark)),
      mark,
    ).toHaveLength(1);
  for (const mark of Object.keys(GIVEN)) expect(texts.join("\n")).toContain(mark);
});

test("every block names a language that this test or tests/docs knows", () => {
  // The diagram there has no language.
  const blocks = PAGES.filter((page) => page !== "docs/architecture.md").flatMap(blocksOf);
  expect(
    blocks.filter((block) => !isExample(block) && !["yaml", "json", "text"].includes(block.language)),
  ).toEqual([]);
});
