import { closeSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { jobsFolder, JOB_FILES, type RunningJob } from "@/collectors/backends/job-registration";
import { codeOf, UserError } from "@/lib/node/system/errors";
import { parseObject } from "@/lib/text/json";

const POLL_MS = 20;
const PATIENCE_MS = 15_000;

/** Undefined once its collector has gone, and then what that left is removed. */
async function readJob(runId: string): Promise<RunningJob | undefined> {
  const { tryLock } = await import("@/lib/node/system/lock");
  const folder = join(jobsFolder(), runId);
  try {
    // Read first: it is written only once the lock is held.
    const job = parseObject(readFileSync(join(folder, JOB_FILES.state), "utf8")) as RunningJob | undefined;
    const lock = tryLock(join(folder, JOB_FILES.lock), { shared: true });
    if (lock === undefined) return job;
    closeSync(lock);
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
  return undefined;
}

export async function runningJobs(): Promise<RunningJob[]> {
  const ids = existsSync(jobsFolder()) ? readdirSync(jobsFolder()) : [];
  return (await Promise.all(ids.map(readJob))).flatMap((job) => job ?? []);
}

async function ask({ run_id }: RunningJob, paused: boolean): Promise<RunningJob[]> {
  const pauseRequest = join(jobsFolder(), run_id, JOB_FILES.pauseRequest);
  try {
    if (paused) writeFileSync(pauseRequest, "");
    else rmSync(pauseRequest);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
  for (const began = performance.now(); performance.now() - began < PATIENCE_MS; await sleep(POLL_MS)) {
    const job = await readJob(run_id);
    if (!job || job.paused === paused) return job ? [job] : [];
  }
  throw new UserError(`The collector of run ${run_id} does not answer. It will obey when it runs again.`);
}

/** Resolves once every job that matches is frozen, or goes on. `what` names them in the error if none does. */
export async function setPaused(
  matches: (job: RunningJob) => boolean,
  paused: boolean,
  what: string,
): Promise<RunningJob[]> {
  const asked = (await runningJobs()).filter(matches).map((job) => ask(job, paused));
  const jobs = (await Promise.all(asked)).flat();
  if (jobs.length === 0) throw new UserError(`No job of this user is running ${what}.`);
  return jobs;
}
