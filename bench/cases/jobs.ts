import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { startTestConsole, type TestConsole } from "@/tests/support/console";
import { HEADLINE_JOBS, OTHER_JOBS, type Preparation } from "../real-jobs";
import type { Row } from "../report";
import { interleaveSome, type Rig } from "../rig";
import { geometricMean, median, summarise } from "../statistics";
import type { Case, Settings } from "./case";

const WAYS = ["bare", "srt", "collector", "attached"] as const;
type Way = (typeof WAYS)[number];

const LIMITS = { mean: 1.7, each: 2.5, attached: 1.3 };

interface Outcome {
  rows: Row[];
  toSrt: number;
  toOffline: number;
}

/** Of the whole machine. A parent's own figure would leave out a sandbox whose first process nobody waits for. */
const cpuMs = (): number =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

async function measureJob(
  rig: Rig,
  app: TestConsole,
  prepare: Preparation,
  settings: Settings,
  hasTarget: boolean,
): Promise<Outcome> {
  const { title, script, leaves = [] } = prepare(rig, settings);
  const { rounds = 7 } = settings;
  const toConsole = ["env", `SANDBOX_AUDIT_URL=${app.url}`, `SANDBOX_AUDIT_TOKEN=${app.adminToken}`];
  const runOnce = async (way: Way): Promise<{ wall: number; cpu: number }> => {
    const command = rig.command(way, ["sh", "-c", script]);
    const before = cpuMs();
    const wall = await rig.time(way === "attached" ? [...toConsole, ...command] : command);
    const cpu = cpuMs() - before;
    for (const path of leaves) rmSync(join(rig.scratch, path), { recursive: true });
    // Otherwise the next contender would share the machine with this one's deliveries and writes to disk.
    if (way === "attached") await rig.time([...toConsole, ...rig.cli, "flush", "--wait", "5m"]);
    await rig.time(["sync", "--file-system", "."]);
    return { wall, cpu };
  };
  // Warms the page cache and the console.
  await runOnce("attached");
  const figures = await interleaveSome(WAYS, rounds, runOnce);

  const [wall, cpu] = (["wall", "cpu"] as const).map((clock) => {
    const of = (way: Way): number[] => figures[way].map((each) => each[clock]);
    const toSrt = median(of("collector")) / median(of("srt"));
    const toOffline = median(of("attached")) / median(of("collector"));
    const cells = Object.fromEntries(WAYS.map((way) => [way, summarise(of(way), "ms", 0)]));
    const result = `${toSrt.toFixed(2)} of srt; attached ${toOffline.toFixed(2)} of offline`;
    return { toSrt, toOffline, row: { rounds, cells, result, target: "none", met: true } };
  });
  if (!wall || !cpu) throw new Error("Both clocks are measured.");
  const target = hasTarget && {
    target: `at most ${LIMITS.each}; ${LIMITS.attached}`,
    met: wall.toSrt <= LIMITS.each && wall.toOffline <= LIMITS.attached,
  };
  const rows = [
    { title, ...wall.row, ...target },
    { title: "The same, CPU time", ...cpu.row },
  ];
  return { ...wall, rows };
}

/** Runs real programs bare, under srt, and under the collector both offline and with a console on Postgres. */
function realJobs(jobs: Preparation[]): Case {
  return async (rig, settings) => {
    const headline: Preparation[] = Object.values(HEADLINE_JOBS);
    const app = await startTestConsole({ database: "postgres" });
    const outcomes: Outcome[] = [];
    try {
      for (const job of jobs)
        outcomes.push(await measureJob(rig, app, job, settings, headline.includes(job)));
    } finally {
      await app.stop();
    }
    const rows = outcomes.flatMap((outcome) => outcome.rows);
    if (!headline.every((job) => jobs.includes(job))) return rows;
    const meanOf = (ratio: "toSrt" | "toOffline"): number =>
      geometricMean(headline.map((job) => outcomes[jobs.indexOf(job)]?.[ratio] ?? NaN));
    const mean = {
      title: "Geometric mean of the first four",
      rounds: rows[0]?.rounds ?? 0,
      cells: {},
      result: `${meanOf("toSrt").toFixed(2)} of srt; attached ${meanOf("toOffline").toFixed(2)} of offline`,
      target: `at most ${LIMITS.mean}; ${LIMITS.attached}`,
      met: meanOf("toSrt") <= LIMITS.mean && meanOf("toOffline") <= LIMITS.attached,
    };
    return [...rows, mean];
  };
}

const ALL_JOBS = { ...HEADLINE_JOBS, ...OTHER_JOBS };

export const allJobs = realJobs(Object.values(ALL_JOBS));
/** For working on one job's speed. `allJobs` covers them, so they run only when they are named. */
export const SINGLE_JOBS = Object.fromEntries(
  Object.entries(ALL_JOBS).map(([name, job]) => [`jobs-${name}`, realJobs([job])]),
);
