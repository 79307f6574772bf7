import { unsupportedPlatform } from "@/collectors/linux/architecture";
import type * as Pidfd from "@/collectors/linux/pidfd";
import { readStat, type ProcessStat } from "@/collectors/linux/proc/stat";
import { codeOf } from "@/lib/node/system/errors";

export type Kernel = typeof Pidfd;

/** One process for all time: a later one may get its pid, but not its start time too. */
export type Identity = Pick<ProcessStat, "pid" | "startTicks">;

/** Undefined where the kernel cannot be called, which sampling does not need. */
export async function loadKernel(): Promise<Kernel | undefined> {
  return unsupportedPlatform() ? undefined : import("@/collectors/linux/pidfd").catch(() => undefined);
}

/** Undefined once the process has gone, whoever has its pid now. */
export function currentStat({ pid, startTicks }: Identity): ProcessStat | undefined {
  const stat = readStat(pid);
  return stat?.startTicks === startTicks ? stat : undefined;
}

/** A process whose first thread has exited reads as a zombie while the others run on. */
export function isRunning({ state, threads }: ProcessStat): boolean {
  return (state !== "Z" && state !== "X") || threads > 1;
}

/** False when the process is not ours to signal. One that has gone needs no signal. */
export function signalProcess(target: Identity, signal: number, kernel: Kernel | undefined): boolean {
  if (target.pid === process.pid) return false;
  const isTheOne = (): boolean => currentStat(target) !== undefined;
  if (kernel?.signalByHandle(target.pid, signal, isTheOne)) return true;
  try {
    if (isTheOne()) process.kill(target.pid, signal);
    return true;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
