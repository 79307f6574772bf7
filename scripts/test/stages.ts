import { spawnSync } from "node:child_process";
import { THOROUGH } from "@/tests/support/thorough";
import { run } from "../bootstrap.js";
import { findChromium } from "./chromium";
import { installCondaTools } from "./conda";
import { cacheRuntimeDependencies } from "./npm-cache";
import { readPlaywrightReport, readVitestReport, type Tally, tallyOf } from "./tally";

/** Runs one part of the suite. `report` is a path at which its tool may leave JSON. */
export type Stage = (name: string, report: string) => Promise<Tally>;

const NODE = process.execPath;
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

/** A tool that fails without naming a test, as when it crashes, must still count as a failure. */
function withStatus(name: string, status: number, tally: Tally): Tally {
  if (status !== 0 && tally.failed.length === 0) tally.failed.push(`${name}: exit status ${status}`);
  return tally;
}

const skip = (name: string, reason: string): Tally => tallyOf({ skipped: [`${name}: ${reason}`] });

function check(...args: string[]): Stage {
  return async (name) => {
    const status = await run(NODE, args);
    return withStatus(name, status, tallyOf({ passed: status === 0 ? [name] : [] }));
  };
}

function vitest(...wrapper: string[]): Stage {
  return async (name, report) => {
    const [command = NODE, ...args] = [...wrapper, NODE, "node_modules/vitest/vitest.mjs", "run"];
    const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`];
    const only = process.env.TEST_FILE ? [process.env.TEST_FILE] : [];
    const status = await run(command, [...args, ...only, `--project=${name}`, ...reporters]);
    return withStatus(name, status, readVitestReport(report));
  };
}

function onLinux(stage: Stage): Stage {
  return async (name, report) =>
    process.platform === "linux" ? stage(name, report) : skip(name, "the collector needs Linux");
}

/** With only loopback, a guard that fails under test still reaches nothing. */
const vitestInOwnNetwork: Stage = async (name, report) => {
  // The thorough tests need packages in there, where no registry can be reached.
  const fetching = THOROUGH
    ? await (name === "everyday" ? installCondaTools : cacheRuntimeDependencies)()
    : 0;
  if (fetching !== 0) return withStatus(`${name}: fetching packages`, fetching, tallyOf());
  const user = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const loopbackUp = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';
  const args = [...user, "--net", "--mount", "sh", "-c", loopbackUp, "sh"];
  const probe = spawnSync("unshare", [...args, "true"], { encoding: "utf8" });
  if (probe.status === 0) return vitest("unshare", ...args)(name, report);
  return skip(name, `no network namespace could be made (${probe.error?.message ?? probe.stderr.trim()})`);
};

const playwright: Stage = async (name, report) => {
  if (!findChromium()) await run(NODE, [PLAYWRIGHT, "install", "--no-shell", "chromium"]);
  const browser = findChromium();
  if (!browser) return skip(name, "Chromium was not found and could not be installed; set CHROMIUM_PATH");
  const env = { CHROMIUM_PATH: browser, PLAYWRIGHT_JSON_OUTPUT_FILE: report };
  const status = await run(NODE, [PLAYWRIGHT, "test", "--reporter=list,json"], env);
  return withStatus(name, status, readPlaywrightReport(report));
};

/** Longest first, so that no core waits at the end. */
export const STAGES = new Map<string, Stage>([
  ["e2e", onLinux(playwright)],
  ["network", onLinux(vitestInOwnNetwork)],
  ["console", vitest()],
  ["collector", onLinux(vitest())],
  ["everyday", onLinux(vitestInOwnNetwork)],
  ["lint", check("node_modules/eslint/bin/eslint.js", ".")],
  ["unit", vitest()],
  ["types", check("node_modules/typescript/bin/tsc")],
  ["format", check("node_modules/prettier/bin/prettier.cjs", "--check", ".")],
]);
