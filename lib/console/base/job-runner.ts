import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "@/db/client";
import { log } from "./log";

export interface JobContext {
  db: Database;
  /** Aborted when the console is stopping. A job checks it between transactions. */
  signal: AbortSignal;
  /** Since this replica started, or the job last failed. */
  workingForMs: number;
}

/**
 * Every replica runs every job, and none leads. So a job works in short transactions, each of which
 * locks what it changes and then checks that the work is still to do. That also leaves nothing to
 * recover after a crash, and lets requests in between on the embedded database's one connection.
 */
export interface Job {
  name: string;
  everyMs: number;
  run(context: JobContext): Promise<void>;
  /** For a job whose work outlasts `run`: ends that work when the console stops. */
  finish?(): Promise<void>;
}

export interface BackgroundWork {
  /** Resolves once the transactions under way have ended. */
  stop(): Promise<void>;
}

/** Keeps a frequent job from flooding the log during an outage. */
const QUIET_MS = 10_000;

export function startBackgroundWork(db: Database, jobs: readonly Job[]): BackgroundWork {
  const stopping = new AbortController();
  const loops = jobs.map((job) => repeat(job, db, stopping.signal).then(job.finish));
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}

async function repeat(job: Job, db: Database, signal: AbortSignal): Promise<void> {
  let workingSince = performance.now();
  let warnedAt = -Infinity;
  // A random first wait spreads out replicas that start together.
  for (let waitMs = job.everyMs * Math.random(); ; waitMs = job.everyMs) {
    await sleep(waitMs, undefined, { signal, ref: false }).catch(() => undefined);
    if (signal.aborted) return;
    try {
      await job.run({ db, signal, workingForMs: performance.now() - workingSince });
    } catch (error) {
      workingSince = performance.now();
      if (workingSince - warnedAt < QUIET_MS) continue;
      warnedAt = workingSince;
      log.warn({ job: job.name, err: error }, "A background job failed, and will run again");
    }
  }
}
