import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readStat, type ProcessStat } from "@/collectors/linux/proc/stat";
import { readAllProcesses, withDescendants } from "@/collectors/linux/proc/tree";
import { codeOf } from "@/lib/node/system/errors";
import { isRunning, type Identity, type Kernel } from "./process-control";

/** Lists the running processes of a job, parents first. The collector is never one of them. */
export type Scope = () => ProcessStat[];

/**
 * A process and its descendants. One that was seen stays in the job when it is orphaned.
 * With `adopter`, the collector takes in orphans, so its children since the root are the job's as well.
 */
export function descendantsOf(root: Identity, adopter?: Kernel): Scope {
  let known = new Map([[root.pid, root.startTicks]]);
  return () => {
    const all = readAllProcesses().filter(({ pid }) => pid !== process.pid);
    const isAdopted = ({ pid, ppid, startTicks }: ProcessStat): boolean =>
      adopter !== undefined &&
      ppid === process.pid &&
      startTicks >= root.startTicks &&
      !(pid === root.pid && startTicks === root.startTicks);
    const roots = all.filter((stat) => known.get(stat.pid) === stat.startTicks || isAdopted(stat));
    const found = withDescendants(roots, all);
    known = new Map(found.map(({ pid, startTicks }) => [pid, startTicks]));
    for (const stat of found) if (!isRunning(stat) && isAdopted(stat)) adopter?.reap(stat.pid);
    return found.filter(isRunning);
  };
}

/** The pids in a cgroup and in those below it. None once it has been removed. */
export function readCgroup(folder: string): number[] {
  try {
    const below = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    const own = readFileSync(join(folder, "cgroup.procs"), "utf8").split("\n").map(Number);
    // A process of another PID namespace is listed as 0.
    return [...own.filter((pid) => pid > 0), ...below.flatMap(({ name }) => readCgroup(join(folder, name)))];
  } catch (error) {
    // A threaded cgroup lists no processes: they are in its parent's list.
    if (["ENOENT", "ENODEV", "EOPNOTSUPP", "ENOTSUP"].includes(codeOf(error) ?? "")) return [];
    throw error;
  }
}

export function membersOf(cgroupFolder: string): Scope {
  return () => {
    const stats = [...new Set(readCgroup(cgroupFolder))].flatMap((pid) => readStat(pid) ?? []);
    // Listed again, in case a pid changed hands before its start time was read.
    const still = new Set(readCgroup(cgroupFolder));
    const members = stats.filter((stat) => still.has(stat.pid) && stat.pid !== process.pid);
    return withDescendants(members, members).filter(isRunning);
  };
}
