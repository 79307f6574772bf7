// The real jobs bare, under `watch --slice` and under `run`, in the guest of `npm run test:vm`. eBPF and fanotify
// reach a whole machine, so they are never measured on this one.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { AgentClient, quote } from "@/scripts/vm/agent-client";
import { ensureImage } from "@/scripts/vm/image";
import { boot } from "@/scripts/vm/machine";
import { positive } from "./options";
import { HEADLINE_JOBS, OTHER_JOBS, type RealJob } from "./real-jobs";
import { tableOf } from "./report";
import { Rig } from "./rig";
import { geometricMean, median } from "./statistics";

const FOLDER = "/var/tmp/bench";
const CONTENDERS = ["bare", "sensors", "run"] as const;
type Contender = (typeof CONTENDERS)[number];

const { scale, rounds } = new Command("npm run bench:sensors --")
  .option("--scale <factor>", "of each job's size in `npm run bench`", positive, 0.1)
  .option("--rounds <n>", "rounds of every job", (text) => Math.ceil(positive(text)), 3)
  .parse()
  .opts<{ scale: number; rounds: number }>();

const work = mkdtempSync(join(tmpdir(), "sandbox-audit-vm-"));
const rig = new Rig([]);
process.on("exit", () =>
  [work, rig.folder].forEach((folder) => rmSync(folder, { recursive: true, force: true })),
);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const jobs = [...Object.values(HEADLINE_JOBS), OTHER_JOBS.make].map((prepare) => prepare(rig, { scale }));
const addToPayload = (folder: string): void =>
  cpSync(rig.scratch, join(folder, "bench"), { recursive: true });
const agent = new AgentClient(await boot(ensureImage(), work, { memoryMb: 3072, addToPayload }));

const untilSaid = (text: string): string =>
  `until grep -q ${quote(text)} /var/tmp/watcher.log; do sleep 1; done`;
await agent.asRootSlowly(`cp -r /opt/bench ${FOLDER}; : >/var/tmp/watcher.log
  sandbox-audit watch --slice bench --offline 2>/var/tmp/watcher.log &
  ${untilSaid("Watching the slice")}`);

let units = 0;

/** Each contender is a unit, whose job times itself. It first waits, so that no contender's start-up is counted. */
async function secondsFor({ script, leaves = [] }: RealJob, contender: Contender): Promise<number> {
  const unit = `job-${++units}`;
  const timed = `sleep 8; from=$(date +%s%N); (${script}) >/dev/null; echo $(($(date +%s%N) - from)) >took`;
  const command = [
    ...(contender === "run" ? ["sandbox-audit", "run", "--offline", "--"] : []),
    "sh",
    "-ec",
    timed,
  ];
  const slice = contender === "sensors" ? "--slice=bench" : "";
  const printed = await agent.asRootSlowly(`cd ${FOLDER}; rm -rf took ${leaves.join(" ")}
    systemd-run --quiet --scope --unit ${unit} ${slice} ${quote(...command)} 2>/dev/null
    ${slice && `${untilSaid(`${unit}.scope: Completed`)}; if grep ${unit}.scope /var/tmp/watcher.log | grep dropped; then exit 1; fi`}
    cat took`);
  return Number(printed) / 1e9;
}

const rows: string[][] = [];
const ratios: number[] = [];
for (const job of jobs) {
  const times: Record<Contender, number[]> = { bare: [], sensors: [], run: [] };
  for (let round = 0; round < rounds; round++) {
    for (const contender of round % 2 ? CONTENDERS.toReversed() : CONTENDERS)
      times[contender].push(await secondsFor(job, contender));
  }
  const [bare = NaN, ...others] = CONTENDERS.map((contender) => median(times[contender]));
  ratios.push(median(times.sensors) / bare);
  rows.push([job.title, `${bare.toFixed(1)} s`, ...others.map((seconds) => (seconds / bare).toFixed(2))]);
  process.stderr.write(`${rows.at(-1)?.join(", ")}\n`);
}
const table = tableOf(["Job", "Bare", "Sensors, of bare", "`run`, of bare"], rows);
process.stdout.write(
  `\n${table}\n\nThe geometric mean under the sensors is ${geometricMean(ratios).toFixed(2)}.\n`,
);
process.exit(0);
