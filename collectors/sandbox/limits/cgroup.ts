import { dirname } from "node:path";
import { readProcText } from "@/collectors/linux/proc/read";
import { readText } from "@/lib/node/system/files";
import type { Limits } from "./flags";

export const CGROUP_ROOT = "/sys/fs/cgroup";
export const LIMIT_NAMES = ["memoryBytes", "cpuPercent", "maxTasks"] as const;

/** Empty when the cgroup or the controller is not there. */
function readCgroupFile(cgroup: string, file: string): string {
  return readText(`${CGROUP_ROOT}${cgroup}/${file}`) ?? "";
}

/** A line of a file such as `memory.events`. */
export function readCounter(cgroup: string, file: string, name: string): number {
  return Number(new RegExp(`^${name} (\\d+)$`, "m").exec(readCgroupFile(cgroup, file))?.[1] ?? 0);
}

/** What a cgroup's control files say. One that is missing or holds `max` sets no limit. */
export function limitsIn(read: (file: string) => string): Limits {
  const positive = (value: number): number | undefined => (value > 0 ? value : undefined);
  const [quota, period] = read("cpu.max").split(" ");
  return {
    memoryBytes: positive(Number(read("memory.max"))),
    cpuPercent: positive(Math.ceil((100 * Number(quota)) / Number(period))),
    maxTasks: positive(Number(read("pids.max"))),
  };
}

export const cgroupLimits = (cgroup: string): Limits => limitsIn((file) => readCgroupFile(cgroup, file));

export function tightest(first: Limits, second: Limits): Limits {
  const limits: Limits = {};
  for (const name of LIMIT_NAMES) {
    const least = Math.min(first[name] ?? Infinity, second[name] ?? Infinity);
    if (least < Infinity) limits[name] = least;
  }
  return limits;
}

/** The limits that the collector itself is under. */
export function inheritedLimits(): Limits {
  let limits: Limits = {};
  let cgroup = /^0::(\/.*)$/m.exec(readProcText("self/cgroup") ?? "")?.[1] ?? "/";
  for (; cgroup !== "/"; cgroup = dirname(cgroup)) {
    limits = tightest(limits, cgroupLimits(cgroup));
  }
  return limits;
}
