import { Argument, Command, Option } from "commander";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { positive } from "../options";
import { describeMachine, tableOf } from "../report";
import { bodies } from "./bodies";
import { citus } from "./citus";
import { exportAll } from "./export";
import { fleet } from "./fleet";
import { ingest } from "./ingest";
import { facets, filters, matches, overview, pages, search, summary } from "./reads";
import { type Case, progress, type Result, type Settings, Site } from "./site";
import { storage } from "./storage";
import { syncing } from "./syncing";

const READS: Record<string, Case> = { pages, filters, search, facets, summary, overview, matches };
const CASES: Record<string, Case> = {
  ...READS,
  ingest,
  storage,
  syncing,
  fleet,
  bodies,
  export: exportAll,
  citus,
};

const program = new Command("npm run bench:console --")
  .description("Measures the console on a private Postgres. Exits 1 when a target is missed.")
  .addArgument(
    new Argument("[case...]", "by default all but citus, which needs that extension").choices(
      Object.keys(CASES),
    ),
  )
  .option("--keep <folder>", "keep the loaded databases here, and use those that are there")
  .option("--rounds <n>", "rounds of every case", (text) => Math.ceil(positive(text)))
  .option("--scale <factor>", "of 1 and 10 million events; the targets are set for 1", positive, 1)
  .addOption(
    new Option("--grow <what>", "ten times the events in each run, or ten times the runs")
      .choices(["events", "runs"])
      .default("events"),
  )
  .parse();
const settings = program.opts<Settings>();
const chosen = Object.entries(CASES).filter(([name]) =>
  program.args.length === 0 ? name !== "citus" : program.args.includes(name),
);

const machine = describeMachine();
const site = new Site(settings);
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => void site.close().finally(() => process.exit(1)));
}

const results: Result[] = [];
let version = "";
try {
  version = await site.open(chosen.some(([name]) => name in READS) ? ["small", "large"] : ["small"]);
  for (const [name, measure] of chosen) {
    progress(`Measuring ${name}...`);
    results.push(...(await measure(site, settings)));
  }
  process.exitCode = results.every(({ target }) => target?.met ?? true) ? 0 : 1;
} catch (error) {
  progress(messageOf(error));
  process.exitCode = EXIT.badUsage;
} finally {
  await site.close();
}

if (results.length > 0) {
  const table = tableOf(
    ["Case", "Figures", "Result", "Target", "Met"],
    results.map(({ title, figures, result, target }) => [
      ...[title, figures, result],
      ...(target ? [target.text, target.met ? "yes" : "**no**"] : ["", ""]),
    ]),
  );
  const [small, large] = [site.eventsIn("small"), site.eventsIn("large")].map((n) => n.toLocaleString("en"));
  const sizes = `Reads are medians at ${small} events, then at ${large} in ${site.shapes.large.runs} runs.`;
  process.stdout.write(`\n${table}\n\n${sizes}\n\nPostgres ${version}. ${machine}\n`);
}
