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
// The guest's disk has no journal, so it avoids recently freed inodes, and each round would slow the next.
await agent.asRootSlowly(`mkdir ${FOLDER}; mount -t tmpfs bench ${FOLDER}; cp -r /opt/bench/. ${FOLDER}
  : >/var/tmp/watcher.log
  sandbox-audit watch --slice bench --offline 2>/var/tmp/watcher.log &
  ${untilSaid("Watching the slice")}`);

let units = 0;

/** In seconds. `cpu` is that of the job's own processes, in which the probes run. */
interface Took {
  wall: number;
  cpu: number;
}

/** Each contender is a unit, whose job times itself. It first waits, so that no contender's start-up is counted. */
async function measure({ script, leaves = [] }: RealJob, contender: Contender): Promise<Took> {
  const unit = `job-${++units}`;
  const timed = `sleep 8; TIMEFORMAT='%R %U %S'; { time { (${script}) >/dev/null 2>&3; }; } 3>&2 2>took`;
  const command = [
    ...(contender === "run" ? ["sandbox-audit", "run", "--offline", "--"] : []),
    ...["bash", "-c", timed],
  ];
  const slice = contender === "sensors" ? "--slice=bench" : "";
  const printed = await agent.asRootSlowly(`cd ${FOLDER}; rm -rf took ${leaves.join(" ")}
    systemd-run --quiet --scope --unit ${unit} ${slice} ${quote(...command)} 2>../said || { cat ../said; exit 1; }
    ${slice && `${untilSaid(`${unit}.scope: Completed`)}; if grep ${unit}.scope /var/tmp/watcher.log | grep dropped; then exit 1; fi`}
    cat took`);
  const [wall = NaN, user = NaN, system = NaN] = printed.split(" ").map(Number);
  if (Number.isNaN(system)) throw new Error(`The job gave no times: ${printed}`);
  return { wall, cpu: user + system };
}

const rows: string[][] = [];
const ratios: number[][] = [];
for (const job of jobs) {
  const times: Record<Contender, Took[]> = { bare: [], sensors: [], run: [] };
  for (let round = 0; round < rounds; round++) {
    for (const contender of round % 2 ? CONTENDERS.toReversed() : CONTENDERS)
      times[contender].push(await measure(job, contender));
  }
  const seconds = (contender: Contender, kind: keyof Took): number =>
    median(times[contender].map((took) => took[kind]));
  const ofBare = (contender: Contender, kind: keyof Took): number =>
    seconds(contender, kind) / seconds("bare", kind);
  const ratio = [ofBare("sensors", "wall"), ofBare("sensors", "cpu"), ofBare("run", "wall")];
  ratios.push(ratio);
  rows.push([job.title, `${seconds("bare", "wall").toFixed(2)} s`, ...ratio.map((each) => each.toFixed(2))]);
  process.stderr.write(`${rows.at(-1)?.join(", ")}\n`);
}
const means = [0, 1, 2].map((column) =>
  geometricMean(ratios.map((ratio) => ratio[column] ?? NaN)).toFixed(2),
);
const headings = ["Job", "Bare", "Sensors", "Sensors, the job's own CPU time", "`run`"];
process.stdout.write(`\n${tableOf(headings, [...rows, ["Geometric mean", "", ...means]])}\n`);
process.exit(0);
