import { execFileSync, type ChildProcess } from "node:child_process";
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freeze } from "../kill";
import { makeSandbox } from "../sandbox";
import { temporaryFolder } from "../temporary-folder";
import type { Dice } from "./dice";

const DISK_BYTES = 48 * 2 ** 20;
/** The manual says that routine events are dropped with under 8 MB free. One more allows for the time between looks. */
const FULL_BELOW_BYTES = 9 * 2 ** 20;

/** What the test knows of one run, from outside its collector. */
export interface Job {
  label: string;
  analysis: string;
  collector: ChildProcess;
  done: Promise<unknown>;
  /** Its audit log, which is written before the spool and on another disk. */
  events: any[];
  /** Undefined if the collector was killed. */
  result?: any;
  /** For a killed collector: the `seq`s that it left on disk, and those that the test then destroyed. */
  spooled: number[];
  torn: number[];
  metFullDisk: boolean;
  /** Why its analysis was held when it was started, which means that it must not run. */
  heldBy?: string;
}

const isRunning = ({ collector }: Job) => collector.exitCode === null && collector.signalCode === null;
const wholeLines = (file: string) => readFileSync(file, "utf8").split("\n").slice(0, -1);

/** Reads a segment by the documented format, with none of the product's code. */
const seqsIn = (segment: string): number[] =>
  wholeLines(segment).flatMap((line) =>
    JSON.parse(`[${line.replace(/^\S+ \d+ /, "")}]`).map(({ seq }) => seq),
  );

/** Real collectors that share one spool, on a small disk of its own. */
export function makeMachine(console: { url: string }, token: string) {
  const box = makeSandbox();
  const disk = temporaryFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", disk]);
  const spool = join(disk, "spool");
  const filler = join(disk, "filler");
  const env = {
    get SANDBOX_AUDIT_URL() {
      return console.url;
    },
    SANDBOX_AUDIT_SENDER: "on",
    SANDBOX_AUDIT_TOKEN: token,
    SANDBOX_AUDIT_HOME: disk,
    TMPDIR: box.outside,
  };
  const jobs: Job[] = [];
  /** The analyses that this machine knows to be held, each with the reason. */
  const held = new Map<string, string>();
  const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize;
  // On a busy machine the console falls behind, and the backlog fills the disk with no help from a fault.
  const watchingDisk = setInterval(() => {
    if (freeBytes() < FULL_BELOW_BYTES) for (const job of jobs) job.metFullDisk ||= isRunning(job);
  }, 50);
  onTestFinished(async () => {
    clearInterval(watchingDisk);
    for (const job of jobs) job.collector.kill("SIGKILL");
    await Promise.allSettled(jobs.map(({ done }) => done));
    rmSync(spool, { recursive: true, force: true, maxRetries: 5 });
    execFileSync("umount", ["--lazy", disk]);
  });

  function segmentsOf(job: Job) {
    const isOwn = (folder: string) => {
      try {
        return JSON.parse(readFileSync(join(folder, "run.json"), "utf8")).run.labels.job === job.label;
      } catch {
        return false;
      }
    };
    const folder = (existsSync(spool) ? readdirSync(spool) : []).map((name) => join(spool, name)).find(isOwn);
    const names = folder ? readdirSync(folder).filter((name) => name.endsWith(".events")) : [];
    return names.sort().map((name) => join(folder!, name));
  }

  return {
    jobs,
    held,
    leftBehind: () =>
      readdirSync(box.outside, { recursive: true }).filter((name) => name.includes("sandbox-audit-")),
    usedBytes: () => DISK_BYTES - freeBytes(),
    running: () => jobs.filter(isRunning),
    runsInSpool: () => readdirSync(spool).filter((name) => existsSync(join(spool, name, "run.json"))),
    flush: () => box.command(["flush", "--wait", "2m"], { env }),

    /** Writes files in bursts, repeats a denied write, and at the end may read the decoy key. */
    start(analysis: string, bursts: number, violates: boolean) {
      const label = `job-${jobs.length}`;
      const [auditLog, resultFile] = ["events", "result"].map((name) => join(box.root, `${label}.${name}`));
      const script = `for burst in $(seq ${bursts}); do
        for file in $(seq 60); do true > "$burst-$file"; done; true > ${box.outside}/denied; sleep 0.05
      done 2>/dev/null; ${violates ? `cat ${box.key}` : "true"}`;
      const flags = [
        "--analysis-id",
        analysis,
        "--label",
        `job=${label}`,
        "--audit-log",
        auditLog,
        "--result",
        resultFile,
      ];
      const { child, closed } = box.startBare([...box.cli, "run", ...flags, "--", "sh", "-c", script], {
        env,
      });
      const done = closed.then(({ status }) => {
        if (existsSync(auditLog)) job.events = wholeLines(auditLog).map((line) => JSON.parse(line));
        if (status !== null) job.result = JSON.parse(readFileSync(resultFile, "utf8"));
        else if (child.signalCode !== "SIGKILL") throw new Error(`${label} died of ${child.signalCode}`);
        if (job.result?.cause?.event) held.set(analysis, `the stop of ${label}`);
      });
      const metFullDisk = existsSync(filler);
      const job: Job = {
        label,
        analysis,
        collector: child,
        done,
        events: [],
        spooled: [],
        torn: [],
        metFullDisk,
        heldBy: held.get(analysis),
      };
      jobs.push(job);
      return job;
    },

    /**
     * Freezes the collector first, so that its spool can be read, and torn, before another takes it over.
     * False when there was nothing to kill or to tear.
     */
    async kill(job: Job, tear?: Dice) {
      if (!isRunning(job)) return false;
      await freeze(job.collector.pid!);
      if (!isRunning(job)) return false;
      const segments = segmentsOf(job);
      const written = segments.flatMap(seqsIn);
      const last = segments.at(-1);
      const size = last ? statSync(last).size : 0;
      if (tear && size > 2) truncateSync(last!, size - tear.between(2, Math.min(size, 20_000)));
      job.spooled = segments.flatMap(seqsIn);
      job.torn = written.slice(job.spooled.length);
      job.collector.kill("SIGKILL");
      await job.done;
      return tear ? job.torn.length > 0 : !job.result;
    },

    /** Drops the records from the violation on, which leaves no sign of damage. Call it while nothing is delivered. */
    cutAtViolation(job: Job) {
      for (const segment of segmentsOf(job)) {
        const lines = wholeLines(segment);
        const at =
          job.torn.length > 0 ? 0 : lines.findIndex((line) => line.includes('"severity":"critical"'));
        if (at < 0) continue;
        const before = seqsIn(segment);
        writeFileSync(
          segment,
          lines
            .slice(0, at)
            .map((line) => `${line}\n`)
            .join(""),
        );
        job.torn.push(...before.slice(seqsIn(segment).length));
        // Another fault may have killed this job, and noted these as safe on disk.
        job.spooled = job.spooled.filter((seq) => !job.torn.includes(seq));
      }
    },

    /** Takes whatever is free. Call it again for what collectors have freed since. */
    fillDisk() {
      for (const job of jobs) job.metFullDisk ||= isRunning(job);
      try {
        for (;;) writeFileSync(filler, Buffer.alloc(2 ** 20), { flag: "a" });
      } catch (error: any) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    /** A running job's Landlock rules keep a removed file alive, so removing it alone would free nothing. */
    freeDisk() {
      truncateSync(filler);
      rmSync(filler);
    },
  };
}

export type Machine = ReturnType<typeof makeMachine>;
