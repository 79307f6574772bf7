import { Argument, Command } from "commander";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { analysis } from "./cases/analysis";
import { callsOnATree, callsOnOnePath } from "./cases/calls";
import type { Case, Settings } from "./cases/case";
import { download, downloadInTunnel } from "./cases/download";
import { flood } from "./cases/flood";
import { importLog } from "./cases/import";
import { inspect } from "./cases/inspect";
import { interception } from "./cases/interception";
import { allJobs, SINGLE_JOBS } from "./cases/jobs";
import { levels } from "./cases/levels";
import { replay } from "./cases/replay";
import { manyRules, startupWithManyRules } from "./cases/rules";
import { snapshot } from "./cases/snapshot";
import { startup, startupInRepository, startupWithPolicy } from "./cases/startup";
import { positive } from "./options";
import { describeMachine, markdownTable, type Row } from "./report";
import { Rig } from "./rig";

const CASES: Record<string, Case> = {
  jobs: allJobs,
  ...SINGLE_JOBS,
  startup,
  "startup-repository": startupInRepository,
  "startup-policy": startupWithPolicy,
  "startup-rules": startupWithManyRules,
  rules: manyRules,
  "calls-one": callsOnOnePath,
  "calls-tree": callsOnATree,
  levels,
  analysis,
  flood,
  download,
  "download-connect": downloadInTunnel,
  interception,
  replay,
  import: importLog,
  snapshot,
  inspect,
};

const separator = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
const collectorFlags = process.argv.slice(separator + 1);
const program = new Command("npm run bench --")
  .usage("[options] [case...] [-- flags for sandbox-audit run]")
  .description(
    "Measures the collector beside srt, strace and the bare command. Exits 1 when a target is missed.",
  )
  .addArgument(new Argument("[case...]", "by default all but the single jobs").choices(Object.keys(CASES)))
  .option("--rounds <n>", "rounds of every case", (text) => Math.ceil(positive(text)))
  .option("--scale <factor>", "size of the jobs; the targets are set for 1", positive, 1)
  .parse(process.argv.slice(0, separator));
const settings = program.opts<Settings>();

const machine = describeMachine();
let rig: Rig | undefined;
process.on("exit", () => rig?.remove());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const rows: Row[] = [];
try {
  for (const [name, measure] of Object.entries(CASES)) {
    if (program.args.length > 0 ? !program.args.includes(name) : name in SINGLE_JOBS) continue;
    process.stderr.write(`Measuring ${name}...\n`);
    // No case inherits another's files.
    rig?.remove();
    rig = new Rig(collectorFlags);
    for (const row of [await measure(rig, settings)].flat()) {
      process.stderr.write(`  ${row.title}: ${row.result}\n`);
      rows.push(row);
    }
  }
  process.exitCode = rows.every(({ met }) => met) ? 0 : 1;
} catch (error) {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exitCode = EXIT.badUsage;
}

if (rows.length > 0) {
  const notes = [
    "Medians, with the first and third quartiles.",
    ...(collectorFlags.length > 0 ? [`The collector ran with \`${collectorFlags.join(" ")}\`.`] : []),
    ...(settings.scale === 1 ? [] : [`Jobs were scaled by ${settings.scale}, so the targets do not apply.`]),
  ];
  process.stdout.write(`\n${markdownTable(rows)}\n\n${notes.join(" ")}\n\n${machine}\n`);
}
