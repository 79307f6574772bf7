import { readMemory, readProportionalBytes } from "@/collectors/linux/proc/memory";
import { readStat, type ProcessStat } from "@/collectors/linux/proc/stat";
import { readProcessTree } from "@/collectors/linux/proc/tree";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { messageOf } from "@/lib/node/system/errors";
import { formatSize } from "@/lib/text/sizes";
import { readCounter } from "./cgroup";
import type { Limits } from "./flags";
import type { Scope } from "./systemd";

export const SAMPLE_MS = 100;

export interface MonitoredJob {
  recorder: EventRecorder;
  /** Empty until the launcher has become the job. */
  pids(): number[];
  stop(): void;
}

export interface Monitor {
  sample(): void;
  finish?(): void;
}

function memoryMessage(bytes: number): string {
  return `The job reached its memory limit of ${formatSize(bytes)}, and was stopped.`;
}

/** Records when the kernel holds the job to a limit. */
export function scopeMonitor(scope: Scope, limits: Limits, job: MonitoredJob): Monitor {
  const { memoryBytes, cpuPercent, maxTasks } = limits;
  const { recorder } = job;
  let throttledAtStart: number | undefined;

  const checkMemory = (): boolean => {
    const counted = (name: string): boolean => readCounter(scope.sliceCgroup, "memory.events", name) > 0;
    // `oom_kill` alone also counts a kill because the whole machine ran short.
    if (!memoryBytes || !counted("oom") || !counted("oom_kill")) return false;
    recorder.limitReached("memory", memoryMessage(memoryBytes));
    return true;
  };
  const checkOthers = (): void => {
    if (maxTasks && readCounter(scope.cgroup, "pids.events", "max") > 0) {
      recorder.limitReached("tasks", `The job reached its limit of ${maxTasks} processes and threads.`);
    }
    if (!cpuPercent || job.pids().length === 0) return;
    const throttled = readCounter(scope.cgroup, "cpu.stat", "nr_throttled");
    // The launcher's throttling is not the job's, and the period that it ended in is counted late.
    throttledAtStart ??= throttled + 1;
    if (throttled > throttledAtStart) {
      recorder.limitReached("cpu", `The job was slowed to its CPU limit of ${cpuPercent}%.`);
    }
  };

  return {
    sample() {
      if (checkMemory()) job.stop();
      checkOthers();
    },
    finish() {
      checkMemory();
      checkOthers();
      try {
        scope.remove();
      } catch (error) {
        recorder.degrade({
          id: "scope_left",
          message: `The job's slice was left behind: ${messageOf(error)}.`,
        });
      }
    },
  };
}

/** Without a gate only the main process is known, and the rest are found below it. */
function processesOf(pids: number[], hasGate: boolean): ProcessStat[] {
  return pids.flatMap((pid) => (hasGate ? (readStat(pid) ?? []) : readProcessTree(pid)));
}

function usesMoreThan(limit: number, processes: ProcessStat[]): boolean {
  const sizes = new Map(processes.map(({ pid, rssBytes }) => [pid, rssBytes]));
  // Between vfork and exec, a child shows its parent's memory as its own.
  const owners = processes.filter(({ ppid, rssBytes }) => sizes.get(ppid) !== rssBytes);
  const uses = owners.map(({ pid }) => ({ pid, rssBytes: 0, swapBytes: 0, ...readMemory(pid) }));
  const total = (resident: (use: (typeof uses)[number]) => number): number =>
    uses.reduce((sum, use) => sum + resident(use) + use.swapBytes, 0);
  // The first figure counts shared pages many times over, but is much cheaper than the second.
  return (
    total(({ rssBytes }) => rssBytes) > limit &&
    total(({ pid }) => readProportionalBytes(pid) ?? readMemory(pid)?.rssBytes ?? 0) > limit
  );
}

/** Stands in for the kernel: stops a job that is found over its memory or task limit. */
export function samplingMonitor(limits: Limits, hasGate: boolean, job: MonitoredJob): Monitor {
  const { memoryBytes, maxTasks } = limits;
  const stop = (id: string, message: string): void => {
    job.recorder.limitReached(id, message);
    job.stop();
  };
  return {
    sample() {
      const processes = processesOf(job.pids(), hasGate);
      if (memoryBytes && usesMoreThan(memoryBytes, processes)) stop("memory", memoryMessage(memoryBytes));
      if (maxTasks && processes.reduce((sum, { threads }) => sum + threads, 0) > maxTasks) {
        stop("tasks", `The job went over its limit of ${maxTasks} processes and threads, and was stopped.`);
      }
    },
  };
}

export function startMonitors(monitors: Monitor[]): { finish(): void } {
  const timers = monitors.map((monitor) => setInterval(() => monitor.sample(), SAMPLE_MS));
  return {
    finish() {
      timers.forEach(clearInterval);
      for (const monitor of monitors) monitor.finish?.();
    },
  };
}
