import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import type { Ending } from "@/collectors/linux/wait";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { inheritedLimits, LIMIT_NAMES, tightest } from "./cgroup";
import type { Limits } from "./flags";
import { SAMPLE_MS, samplingMonitor, scopeMonitor, startMonitors, type MonitoredJob } from "./monitors";
import { Manager, NoManager, type Scope } from "./systemd";

/** Room in the cgroup for the launcher's threads and its wrappers, where the gate holds the exact count. */
const LAUNCH_TASKS = 32;

export interface LimitPlan {
  /** The command that the job and its other wrappers are run under. */
  wrapper: string[];
  /** `NAME=value`, for the wrapper alone. */
  environment: string[];
  degradations: Degradation[];
  /** The gate fails a fork that would make more processes and threads than this. */
  gateMaxTasks?: number;
  /** Called once, as the job starts. */
  monitor(job: MonitoredJob): { finish(ending: Ending | undefined): void };
}

/** What the kernel will enforce. */
interface Enforcement {
  scope?: Scope;
  environment: string[];
  /** As the user knows them: without the room for the launch. */
  held: Limits;
  allowsSwap: boolean;
  /** Why the other limits are not held. */
  whyNot: string;
}

function askSystemd(limits: Limits, runId: string, hasGate: boolean): Enforcement {
  const nothing = { environment: [], held: {}, allowsSwap: false };
  try {
    const manager = new Manager();
    // A scope takes the job out of the collector's own unit, whose limits must go with it.
    const inherited = inheritedLimits();
    const maxTasks = limits.maxTasks && limits.maxTasks + (hasGate ? LAUNCH_TASKS : 0);
    const asked = tightest({ ...limits, maxTasks }, inherited);
    const trial = manager.tryLimits(asked);
    const isHeld = (name: keyof Limits): boolean => (trial.limits[name] ?? Infinity) <= (asked[name] ?? 0);

    const whyNot = `systemd's ${manager.kind} manager lacks the cgroup v2 controller for it`;
    if (!LIMIT_NAMES.some((name) => limits[name] && isHeld(name))) return { ...nothing, whyNot };
    if (LIMIT_NAMES.some((name) => inherited[name] && !isHeld(name))) {
      return { ...nothing, whyNot: "a scope would free the job from the limits of the unit that it is in" };
    }
    const held = tightest(limits, inherited);
    for (const name of LIMIT_NAMES) if (!isHeld(name)) held[name] = undefined;
    return {
      scope: manager.planScope(asked, runId, trial),
      environment: Object.entries(manager.environment).map(([name, value]) => `${name}=${value}`),
      held,
      allowsSwap: !trial.forbidsSwap && Number(fieldOf(readProcText("meminfo") ?? "", "SwapTotal")) > 0,
      whyNot,
    };
  } catch (error) {
    if (error instanceof NoManager) return { ...nothing, whyNot: error.message };
    throw error;
  }
}

export function describeGaps(
  limits: Limits,
  { held, allowsSwap, whyNot }: Pick<Enforcement, "held" | "whyNot"> & Partial<Enforcement>,
  hasGate: boolean,
): Degradation[] {
  const sampled = `checked every ${SAMPLE_MS} ms, so the job can briefly exceed it`;
  const gaps: Degradation[] = [];
  if (limits.memoryBytes && !held.memoryBytes) {
    gaps.push({ id: "memory_limit", message: `--memory is only ${sampled}: ${whyNot}.` });
  } else if (limits.memoryBytes && allowsSwap) {
    gaps.push({
      id: "swap_limit",
      message: "--memory does not cover swap: this kernel does not account for it.",
    });
  }
  if (limits.cpuPercent && !held.cpuPercent) {
    gaps.push({ id: "cpu_limit", message: `--cpu is not enforced: ${whyNot}.` });
  }
  if (limits.maxTasks && !held.maxTasks) {
    const how = hasGate ? "enforced by the gate alone, with no cgroup behind it" : `only ${sampled}`;
    gaps.push({ id: "task_limit", message: `--max-tasks is ${how}: ${whyNot}.` });
  }
  return gaps;
}

/** Settles, before the job starts, who will enforce each limit. */
export function planLimits(limits: Limits, runId: string, hasGate: boolean): LimitPlan {
  if (!LIMIT_NAMES.some((name) => limits[name])) {
    return { wrapper: [], environment: [], degradations: [], monitor: () => startMonitors([]) };
  }
  const enforcement = askSystemd(limits, runId, hasGate);
  const { scope, environment, held } = enforcement;
  const sampled: Limits = {
    memoryBytes: held.memoryBytes ? undefined : limits.memoryBytes,
    maxTasks: held.maxTasks || hasGate ? undefined : limits.maxTasks,
  };
  return {
    wrapper: scope?.wrapper ?? [],
    environment,
    degradations: describeGaps(limits, enforcement, hasGate),
    gateMaxTasks: hasGate ? limits.maxTasks : undefined,
    monitor: (job) =>
      startMonitors([
        ...(scope ? [scopeMonitor(scope, held, job)] : []),
        ...(sampled.memoryBytes || sampled.maxTasks ? [samplingMonitor(sampled, hasGate, job)] : []),
      ]),
  };
}
