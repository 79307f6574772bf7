import type { Degradation } from "@/collectors/recorder/event-recorder";
import { counted } from "@/lib/text/counted";
import { isWithin } from "@/lib/text/path-map";
import type { Backend } from "../backend";
import { watchingBackend, type Watching } from "../sampled/backend";
import { namesUnseen, SAMPLED } from "../sampled/blind-spots";
import { currentStat, isRunning } from "../sampled/process-control";
import type { Scope } from "../sampled/scope";
import type { Target } from "../sampled/target";
import { findBlockedFiles, MAX_ENTRIES_SEARCHED, type BlockedFiles } from "./blocked-files";
import { Feed } from "./feed";
import { SensedJob } from "./sensed-job";
import { Sensors, type Entry } from "./sensors";

/** A job that forks without end always has someone new, and the tracer knows the children of those it has. */
const MAX_ADOPTION_ROUNDS = 5;

/** The tracer also knows the processes that were orphaned, or left their cgroup, between two listings. */
function widened(scope: Scope, feed: Feed): Scope {
  return () => {
    const listed = scope();
    const known = new Set(listed.map(({ pid }) => pid));
    const others = [...feed.processes].flatMap(([pid, startTicks]) =>
      known.has(pid) ? [] : (currentStat({ pid, startTicks }) ?? []),
    );
    return [...listed, ...others.filter(isRunning)];
  };
}

/** Repeats until it finds nobody new, since a process can fork just before it is adopted. */
function adoptAll(sensors: Sensors, feed: Feed, scope: Scope, olderThan: number): void {
  const key = sensors.add(feed);
  for (let round = 0, isGrowing = true; isGrowing && round < MAX_ADOPTION_ROUNDS; round++) {
    const added = scope().filter(({ pid, startTicks }) => startTicks < olderThan && !feed.processes.has(pid));
    for (const { pid, startTicks } of added) {
      sensors.tracer?.adopt(pid, key);
      feed.processes.set(pid, startTicks);
    }
    isGrowing = added.length > 0;
  }
}

export function unguardedGaps({ isComplete }: BlockedFiles, unmarkable: string[]): Degradation[] {
  const lead = "are not refused, but only recorded";
  const gaps: Degradation[] = [];
  if (!isComplete)
    gaps.push({
      id: "guard_limit",
      message: `Opens of blocked files beyond the first ${MAX_ENTRIES_SEARCHED} ${lead}.`,
    });
  if (unmarkable.length > 0) {
    const message = `Opens of ${counted(unmarkable.length, "blocked path")}, such as ${unmarkable[0]}, ${lead}.`;
    gaps.push({ id: "guard_unsupported", message });
  }
  return gaps;
}

function describe({ guard, tracer, lacks }: Sensors): Pick<Watching, "level" | "reason"> {
  const seeing = tracer ? "eBPF reports the job's calls" : "The job is sampled from outside";
  const refusing = guard ? "fanotify refuses its blocked files" : "nothing confines it";
  return {
    level: tracer ? "sensors" : "sampled",
    reason: [`${seeing}, and ${refusing}.`, ...lacks].join(" "),
  };
}

/** `isAdopted` says that the tracer has known the job from its start. Sensors that are shared outlive its run. */
export function sensedBackend(
  target: Target,
  name: string,
  sensors: { open(): Promise<Sensors>; isShared?: boolean },
  feed: Feed,
  isAdopted = false,
): Backend {
  return watchingBackend(
    { ...target, scope: widened(target.scope, feed) },
    name,
    async ({ policy: { policy }, defer }, context) => {
      const opened = await sensors.open();
      if (!sensors.isShared) defer(() => opened.close());
      const { guard, tracer } = opened;
      // A unit that is first seen at an exec can still have older processes, if it began before the sensors did.
      adoptAll(opened, feed, target.scope, isAdopted ? target.main.startTicks : Infinity);
      const blocked = findBlockedFiles(policy, context);
      const paths = [...blocked.inodes.keys()];
      const gaps = guard ? unguardedGaps(blocked, await guard.mark(paths)) : [];
      defer(() => guard?.forget(paths));
      const byInode = new Map(Array.from(blocked.inodes, ([path, inode]) => [inode, path]));
      return {
        ...describe(opened),
        degradations: [...(tracer ? [] : [SAMPLED]), ...namesUnseen(policy), ...gaps],
        isSeenFromStart: isAdopted,
        observe: (recorder, sampler) => new SensedJob(opened, feed, recorder, sampler, byInode),
      };
    },
  );
}

/** Watches one job, with as much of the sensors as works here. */
export function sensorsBackend(target: Target, name: string): Backend {
  const { cgroup, main } = target;
  const feed = new Feed(cgroup);
  const onEnter = (entry: Entry): Feed | undefined =>
    cgroup && isWithin(entry.cgroup, cgroup) ? feed : undefined;
  const open = (): Promise<Sensors> => Sensors.open({ cgroup, rootPid: main.pid, onEnter });
  return sensedBackend(target, name, { open }, feed);
}
