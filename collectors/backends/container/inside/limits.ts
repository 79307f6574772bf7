import { cgroupLimits, readCounter } from "@/collectors/sandbox/limits/cgroup";
import type { Limits } from "@/collectors/sandbox/limits/flags";
import {
  samplingMonitor,
  scopeMonitor,
  type Monitor,
  type MonitoredJob,
} from "@/collectors/sandbox/limits/monitors";

/** A container sees its own cgroup as the root. */
const OWN_CGROUP = "";

export const heldLimits = (): Limits => cgroupLimits(OWN_CGROUP);

/** The cgroup leaves room for this process, so the job is held to its own memory limit by sampling as well. */
export function monitorsFor({ memoryBytes, cpuPercent }: Limits, job: MonitoredJob): Monitor[] {
  // A kept container's counters go back to its start.
  const hasCleanCounters = readCounter(OWN_CGROUP, "memory.events", "oom_kill") === 0;
  const scope = { wrapper: [], cgroup: OWN_CGROUP, sliceCgroup: OWN_CGROUP, remove: () => undefined };
  const counted = { memoryBytes: hasCleanCounters ? memoryBytes : undefined, cpuPercent };
  return [
    ...(memoryBytes ? [samplingMonitor({ memoryBytes }, true, job)] : []),
    ...(memoryBytes || cpuPercent ? [scopeMonitor(scope, counted, job)] : []),
  ];
}
