import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/node/system/errors";
import { listProcNumbers, readProcText } from "../linux/proc/read";
import type { EventRecorder } from "../recorder/event-recorder";
import type { Job } from "../sandbox/gate/job";
import type { JobRegistration } from "./job-registration";

const POLL_MS = 5;
/** A parent in `vfork`, or a thread that waits for a disk, stops only when that is over, and runs nothing till then. */
const MOST_POLLS = 400;

function isAwake(pid: number): boolean {
  return listProcNumbers(`${pid}/task`).some((tid) =>
    /\) [RSD] [^)]*$/.test(readProcText(`${pid}/task/${tid}/stat`) ?? ""),
  );
}

/** Waits until the processes have stopped, and not only been told to. */
export async function setPausedWholly(job: Job, isPaused: boolean, pids: () => number[]): Promise<void> {
  await job.setPaused(isPaused);
  for (let poll = 0; isPaused && poll < MOST_POLLS && pids().some(isAwake); poll++) await sleep(POLL_MS);
}

/** Lets `workspace pause` and `resume` reach a job until it ends. */
export function servePauses(
  registration: JobRegistration,
  job: Job,
  { pids, recorder, notice }: { pids(): number[]; recorder: EventRecorder; notice(line: string): void },
): void {
  let hasEnded = false;
  let hasFailed = false;
  registration.serve({
    async setPaused(isPaused) {
      await setPausedWholly(job, isPaused, pids);
      if (hasEnded) return;
      const message = isPaused ? "The job was paused." : "The job was resumed.";
      recorder.note({ kind: "other", target: isPaused ? "paused" : "resumed", detail: { message } });
      notice(isPaused ? `${message} \`sandbox-audit workspace resume\` continues it.` : message);
    },
    onProblem(error) {
      if (!hasFailed) notice(`\`workspace pause\` may not work for this run: ${messageOf(error)}`);
      hasFailed = true;
    },
  });
  const end = (): void => {
    hasEnded = true;
    registration.stopServing();
  };
  job.ended.then(end, end);
}
