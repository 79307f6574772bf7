// Runs the `stage:*` scripts of package.json, and ends the log with every skip and failure.
// They start in the order in which they are listed there: longest first, so that no core waits at the end.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type CloseEvent, concurrently } from "concurrently";
import manifest from "@/package.json";
import { LEFT_OUT } from "./long";
import { tallyOf, tallyStage } from "./tally";

const STAGES = Object.keys(manifest.scripts).flatMap((script) => /^stage:(.+)/.exec(script)?.[1] ?? []);
const NEED_LINUX = ["e2e", "network", "collector", "everyday", "python"];

const chosen = process.argv.length > 2 ? [...new Set(process.argv.slice(2))] : STAGES;
const unknown = chosen.find((name) => !STAGES.includes(name));
if (unknown !== undefined) {
  console.error(`There is no stage "${unknown}". The stages are: ${STAGES.join(", ")}.`);
  process.exit(2);
}

const reports = mkdtempSync(join(tmpdir(), "sandbox-audit-reports-"));
process.on("exit", () => rmSync(reports, { recursive: true, force: true }));

const tally = tallyOf();
const { passed, failed, skipped } = tally;
// concurrently stops the stages on a signal, but counts those that Ctrl-C stopped as passed.
let wasInterrupted = false;
process.once("SIGINT", () => (wasInterrupted = true));

const stages = chosen.flatMap((name) => {
  if (process.platform !== "linux" && NEED_LINUX.includes(name)) {
    skipped.push(`${name}: the collector needs Linux`);
    return [];
  }
  const report = join(reports, `${name}.json`);
  // On a terminal concurrently would force colours, also on the programs whose output the tests compare.
  const env = { TEST_REPORT: report, PLAYWRIGHT_JSON_OUTPUT_FILE: report, FORCE_COLOR: undefined };
  return { name, report, env, command: `npm run stage:${name}`, output: "" };
});

if (stages.length > 0) {
  // A stage spends much of its time waiting for other processes, so two run at a time.
  const { commands, result } = concurrently(stages, { maxProcesses: 2, timings: true });
  for (const [index, stage] of stages.entries()) {
    for (const stream of [commands[index]?.stdout, commands[index]?.stderr])
      stream?.subscribe((text) => (stage.output += text));
  }
  const ends = await result.catch((failedEnds: CloseEvent[]) => failedEnds);
  if (wasInterrupted) process.exit(130);
  for (const stage of stages)
    tallyStage(tally, stage, ends.find(({ command }) => command.name === stage.name)?.exitCode);
}

const underCi = !["", "0", "false"].includes(process.env.CI ?? "");
if (underCi) failed.push(...skipped.splice(0).map((name) => `${name} (skipped, which CI does not allow)`));

console.log();
if (LEFT_OUT.length > 0) console.log(`Left to npm run test:long: ${LEFT_OUT.join(", ")}`);
for (const name of skipped) console.log(`SKIPPED ${name}`);
for (const name of failed) console.log(`FAILED ${name}`);
console.log(`${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped`);
process.exitCode = failed.length > 0 ? 1 : 0;
