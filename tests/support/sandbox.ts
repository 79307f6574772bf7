import { execFileSync, spawn, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
  chmodSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe, test } from "vitest";
import { findProgram } from "@/collectors/linux/find-program";
import { BESIDE_TMP, temporaryFolder } from "./temporary-folder";
import { THOROUGH } from "./thorough";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const NOBODY = 65534;
export const DECOY = "decoy-key-material";

/** In a user namespace that maps one id, root is the only user there is. */
const canSwitchUser =
  spawnSync("true", { uid: NOBODY, gid: NOBODY, cwd: "/" }).status === 0 && process.getuid!() === 0;

export interface Setup {
  user: "root" | "ordinary";
  level?: string;
}

/** `TEST_LEVEL` runs the same tests at one other level, whose program must be on PATH. A container also takes `TEST_IMAGE` and `TEST_ENGINE`. */
export const LEVELS = process.env.TEST_LEVEL ? [process.env.TEST_LEVEL] : ["landlock", "bwrap"];

const levelProgram = process.env.TEST_LEVEL && findProgram(process.env.TEST_LEVEL, process.env.PATH);
const LEVEL_FOLDERS = levelProgram ? [dirname(levelProgram)] : [];

/** Declares the same tests for each user at each isolation level. */
function describeEverySetup(title: string, body: (setup: Setup) => void, levels = LEVELS) {
  for (const level of levels) {
    for (const user of ["root", "ordinary"] as const) describeSetup(title, body, { user, level });
  }
}

/** Like `describeEverySetup`, but unless thorough, for two setups that between them have both users and levels. */
export function describeEachSetup(title: string, body: (setup: Setup) => void, levels = LEVELS) {
  if (THOROUGH || process.env.TEST_LEVEL || !canSwitchUser || levels !== LEVELS)
    return describeEverySetup(title, body, levels);
  describeSetup(title, body, { user: "ordinary", level: "landlock" });
  describeSetup(title, body, { user: "root", level: "bwrap" });
}

function describeSetup(title: string, body: (setup: Setup) => void, { user, level }: Setup) {
  const isPossible = user === "root" ? process.getuid!() === 0 : canSwitchUser || process.getuid!() !== 0;
  describe.skipIf(!isPossible)(`${title} (${user} user, ${level})`, () => body({ user, level }));
}

/** Declares a slow test of the gate, which is the same at each level, for one level unless thorough. */
export function slowTest({ level }: Setup, title: string, body: () => Promise<void>) {
  if (THOROUGH || level !== "bwrap") test(title, body);
}

let copy: string | undefined;
afterAll(() => copy && rmSync(copy, { recursive: true, force: true }));

/** The checkout, and Node itself, may lie where another user cannot read. */
function installForEveryone() {
  if (!copy) {
    copy = mkdtempSync(join(tmpdir(), "sandbox-audit-copy-"));
    chmodSync(copy, 0o755);
    for (const part of ["package.json", "dist", "node_modules/koffi", "node_modules/@koromix"]) {
      const filter = (path: string) => !/\/(dist\/console|koffi\/(vendor|doc))$/.test(path);
      cpSync(join(CHECKOUT, part), join(copy, part), { recursive: true, filter });
    }
    if (spawnSync(process.execPath, ["-v"], { uid: NOBODY, cwd: "/" }).status !== 0) {
      cpSync(process.execPath, join(copy, "node"));
    }
  }
  return { root: copy, node: existsSync(join(copy, "node")) ? join(copy, "node") : process.execPath };
}

export interface RunSettings {
  flags?: string[];
  env?: Record<string, string | undefined>;
  input?: string;
  cwd?: string;
  /** A command that the collector is run under. */
  under?: string[];
  /** Leave out `--offline`. */
  online?: boolean;
}

/** A decoy HOME with a key in it, a scratch folder, and the built collector to run jobs there. */
export function makeSandbox({ user, level }: Partial<Setup> = {}, parent = BESIDE_TMP) {
  const root = temporaryFolder(parent);
  const switches = user === "ordinary" && canSwitchUser;
  const identity = switches ? { uid: NOBODY, gid: NOBODY } : {};
  const installed = switches ? installForEveryone() : { root: CHECKOUT, node: process.execPath };
  const [home, scratch, outside, records, programs] = [
    "home",
    "scratch",
    "outside",
    "records",
    "programs",
  ].map((name) => join(root, name));
  const key = join(home, ".ssh/id_ed25519");
  const cli = [installed.node, join(installed.root, "dist/cli.js")];
  const baseEnv = {
    PATH: `/usr/bin:/bin:${dirname(installed.node)}:${programs}`,
    HOME: home,
    LANG: "C.UTF-8",
    SANDBOX_AUDIT_HOME: join(root, "collector"),
    SANDBOX_AUDIT_SENDER: "off",
    // fanotify and eBPF reach the whole machine, so they are tested only in the VM.
    SANDBOX_AUDIT_SENSORS: "off",
    SANDBOX_AUDIT_ENGINE: process.env.TEST_ENGINE,
  };
  let runs = 0;

  const handOver = () => switches && execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, root]);

  function put(path: string, text: string | Buffer, mode = 0o644) {
    const file = path.startsWith("/") ? path : join(scratch, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
    return file;
  }

  function write(path: string, text: string | Buffer, mode?: number) {
    const file = put(path, text, mode);
    handOver();
    return file;
  }

  function spawnAsUser(argv: string[], { env, input, cwd = scratch }: RunSettings = {}) {
    const { PATH: searched } = { ...baseEnv, ...env };
    const PATH = searched && [searched, ...LEVEL_FOLDERS].join(":");
    const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...baseEnv, ...env, PATH }, ...identity });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    child.stdin.on("error", () => {}).end(input);
    const closed = new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) =>
      child.once("close", (status) => resolve({ status, ...output })),
    );
    return { child, output, closed };
  }

  /** A string is a script for sh. */
  function start(command: string | string[], settings: RunSettings = {}) {
    const [auditLog, resultFile] = ["events", "result"].map((name) => join(records, `${name}-${runs}`));
    runs++;
    const flags = [
      ...(settings.online ? [] : ["--offline"]),
      ...(level ? ["--isolation", level] : []),
      ...(process.env.TEST_IMAGE ? ["--image", process.env.TEST_IMAGE] : []),
      ...["--audit-log", auditLog, "--result", resultFile, ...(settings.flags ?? [])],
    ];
    const job = typeof command === "string" ? ["sh", "-c", command] : command;
    const started = spawnAsUser([...(settings.under ?? []), ...cli, "run", ...flags, "--", ...job], settings);
    const finished = started.closed.then((ended) => {
      const lines = existsSync(auditLog) ? readFileSync(auditLog, "utf8").split("\n").slice(0, -1) : [];
      const events: any[] = lines.map((line) => JSON.parse(line));
      const result = JSON.parse(readFileSync(resultFile, "utf8"));
      return { ...ended, events, result, denied: events.filter(({ allowed }) => !allowed) };
    });
    return { ...started, finished };
  }

  for (const folder of [scratch, outside, records]) mkdirSync(folder);
  write(key, DECOY, 0o600);

  return {
    root,
    home,
    scratch,
    outside,
    key,
    cli,
    write,
    /** Texts by path. A script, known by its first line, is made executable. */
    writeAll(files: Record<string, string>) {
      for (const [path, text] of Object.entries(files))
        put(path, text, text.startsWith("#!") ? 0o755 : 0o644);
      handOver();
    },
    start,
    read: (path: string) => readFileSync(path.startsWith("/") ? path : join(scratch, path), "utf8"),
    run: (command: string | string[], settings?: RunSettings) => start(command, settings).finished,
    python: (code: string, settings?: RunSettings) => start(["python3", "-c", code], settings).finished,
    /** Runs any other command of the collector. */
    command: (args: string[], settings?: RunSettings) => spawnAsUser([...cli, ...args], settings).closed,
    startBare: spawnAsUser,
    /** Runs a script as the same user, with no collector. */
    async bare(script: string, settings?: RunSettings) {
      const ended = await spawnAsUser(["sh", "-ec", script], settings).closed;
      if (ended.status !== 0) throw new Error(`Set-up failed: ${ended.stderr}`);
      return ended.stdout;
    },
    /** The flags that select a policy with this text after `version: 1`. */
    policy: (yaml: string) => [
      "--policy",
      write(join(records, `policy-${runs}.yaml`), `version: 1\n${yaml}\n`),
    ],
    /** Builds a C file of tests/programs/, and gives the program's path. It is on PATH, so a job may run it. */
    compile(name: string, ...options: string[]) {
      const program = join(programs, name);
      mkdirSync(programs, { recursive: true });
      execFileSync("gcc", [
        "-O1",
        "-pthread",
        "-o",
        program,
        join(CHECKOUT, `tests/programs/${name}.c`),
        ...options,
      ]);
      handOver();
      return program;
    },
  };
}

export type Sandbox = ReturnType<typeof makeSandbox>;

/** The attempts that these events stand for. */
export const attempts = (events: any[], target: string) =>
  events.filter((event) => event.path_or_addr === target).reduce((sum, { count }) => sum + count, 0);

/** The denials that a user would be troubled with. */
export const aboveLow = ({ denied }: { denied: any[] }) =>
  denied.filter(({ severity }) => severity !== "low" && severity !== "info");

export const isAlive = (pid: number) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
