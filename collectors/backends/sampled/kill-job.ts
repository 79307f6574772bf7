import { setTimeout as sleep } from "node:timers/promises";
import { SIGNAL } from "@/collectors/linux/constants";
import type { ProcessStat } from "@/collectors/linux/proc/stat";
import { signalProcess, type Kernel } from "./process-control";
import type { Scope } from "./scope";

const PAUSE_MS = 5;
/** A parent that waits in `vfork` never stops, and a process stuck on a disk never dies. */
const MOST_ROUNDS = { stopping: 40, killing: 200 };

/** Stops every process, so that none forks a child out of sight, and then kills them. Gives the survivors. */
export async function killJob(scope: Scope, kernel: Kernel | undefined): Promise<ProcessStat[]> {
  async function signalAll(
    signal: number,
    rounds: number,
    isDone: (stat: ProcessStat) => boolean,
  ): Promise<void> {
    let quietRounds = 0;
    // Twice, because a child made just before its parent stopped can be missing from that listing.
    for (let round = 0; round < rounds && quietRounds < 2; round++) {
      const signalled = scope().filter((stat) => !isDone(stat) && signalProcess(stat, signal, kernel));
      quietRounds = signalled.length === 0 ? quietRounds + 1 : 0;
      if (signalled.length > 0) await sleep(PAUSE_MS);
    }
  }

  if (scope().length === 0) return [];
  await signalAll(SIGNAL.SIGSTOP, MOST_ROUNDS.stopping, ({ state }) => state === "T" || state === "t");
  await signalAll(SIGNAL.SIGKILL, MOST_ROUNDS.killing, () => false);
  return scope();
}
