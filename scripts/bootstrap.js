// Runs on a fresh clone, before anything is installed, so it imports only Node's own modules.
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { clearInterval, setInterval } from "node:timers";
import { fileURLToPath } from "node:url";

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
export const CLI = join(ROOT, "dist", "cli.js");

const BUILD_STAMP = join(ROOT, "dist", ".built-at");
const SOURCE_FOLDERS = ["app", "collectors", "components", "db", "drizzle", "lib", "scripts", "server"];
const ROOT_SOURCE = /^(?!next-env).*\.(ts|m?js)$|^(package|package-lock|tsconfig)\.json$/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** @type {(message: string) => never} */
export function fail(message) {
  process.stderr.write(`sandbox-audit: ${message}\n`);
  process.exit(1);
}

/**
 * Runs a command in the checkout and gives its exit status. A signal is passed on to the
 * command, and ends this process too once the command has gone.
 * @type {(command: string, args: string[], env?: Record<string, string>, stdout?: 1 | 2) => Promise<number>}
 */
export function run(command, args, env = {}, stdout = 1) {
  const child = spawn(command, args, { cwd: ROOT, stdio: [0, stdout, 2], env: { ...process.env, ...env } });
  let received;
  const forward = (signal) => {
    received = signal;
    child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  return new Promise((resolve) => {
    child.on("error", (error) => fail(`could not run ${command}: ${error.message}`));
    child.on("exit", (status, signal) => {
      for (const name of SIGNALS) process.off(name, forward);
      if (received) process.exit(128 + constants.signals[received]);
      resolve(status ?? 128 + constants.signals[signal]);
    });
  });
}

/**
 * Its output goes to stderr, because callers of `npm pack` read the tarball's name from stdout.
 * @type {(...args: string[]) => Promise<void>}
 */
export async function npm(...args) {
  const { npm_execpath: script } = process.env;
  const status = await (script ? run(process.execPath, [script, ...args], {}, 2) : run("npm", args, {}, 2));
  if (status !== 0) fail(`\`npm ${args.join(" ")}\` failed with status ${status}; its output is above.`);
}

/** @type {(...path: string[]) => { version?: string, packages?: object } | undefined} */
function readJson(...path) {
  const file = join(ROOT, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** @type {() => boolean} */
function isInstalled() {
  // npm writes this file last, so an interrupted install lacks it.
  if (!existsSync(join(ROOT, "node_modules", ".package-lock.json"))) return false;
  return Object.entries(readJson("package-lock.json").packages).every(
    ([folder, locked]) =>
      !folder ||
      locked.optional ||
      locked.devOptional ||
      readJson(folder, "package.json")?.version === locked.version,
  );
}

/**
 * A folder's own time counts, because that is the only trace a deleted file leaves.
 * @type {(path: string, time: number) => boolean}
 */
function changedSince(path, time) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || /\.test\.tsx?$/.test(path)) return false;
  if (stats.mtimeMs > time) return true;
  return stats.isDirectory() && readdirSync(path).some((name) => changedSince(join(path, name), time));
}

/** @type {() => boolean} */
function isBuilt() {
  if (!existsSync(CLI) || !existsSync(BUILD_STAMP)) return false;
  const builtAt = Number(readFileSync(BUILD_STAMP, "utf8")) || 0;
  const sources = [...SOURCE_FOLDERS, ...readdirSync(ROOT).filter((name) => ROOT_SOURCE.test(name))];
  return !sources.some((name) => changedSince(join(ROOT, name), builtAt));
}

/**
 * npm passes a signal only to the shell that runs the script, and dash dies without passing it on.
 * @type {() => void}
 */
function stopWithParent() {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, 100).unref();
}

/**
 * Installs the packages if they are missing or out of date.
 * @type {() => Promise<void>}
 */
export async function install() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 9))
    fail(`Node 20.9 or later is needed, not ${process.version}.`);

  if (process.env.npm_lifecycle_event) stopWithParent();
  if (!isInstalled()) {
    process.stderr.write("Installing dependencies...\n");
    await npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  }
}

/**
 * Installs and builds, each only if it is missing or out of date.
 * @type {() => Promise<void>}
 */
export async function bootstrap() {
  await install();
  if (!isBuilt()) {
    process.stderr.write("Building...\n");
    const startedAt = Date.now();
    rmSync(BUILD_STAMP, { force: true });
    await npm("run", "build");
    writeFileSync(BUILD_STAMP, String(startedAt));
  }
}
