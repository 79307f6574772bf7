/**
 * The kernel's sensors, for jobs that something else started. One watcher has one set, for any number of jobs.
 *
 *   watcher ─┬─ bpftrace   reports each open, change, connection, fork, exec and exit of the jobs
 *            └─ guard      holds each open of a blocked file, through fanotify, until it is judged
 *
 * fanotify cannot be limited to a job, so it is given only the blocked files, and eBPF reports all other opens.
 */
import { readProcLink } from "@/collectors/linux/proc/read";
import { kernelUnits } from "@/collectors/linux/proc/units";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { messageOf } from "@/lib/node/system/errors";
import type { Feed, News } from "./feed";
import { Guard, type GuardedOpen } from "./guard";
import type { Report } from "./reports";
import { Tracer } from "./tracer";

/** bpftrace reports process ids as this namespace has them. */
const FIRST_PID_NAMESPACE = "pid:[4026531836]";
const STALL_MS = 10_000;
const CLOCK_MS = 1000;
const GUARD_LAPSED: Degradation = {
  id: "guard_lapsed",
  message:
    "The process that guards blocked files stalled or was killed. Until it was replaced, none was refused.",
};

export type Entry = Extract<Report, { type: "enter" }>;

export interface SensorScope {
  cgroup?: string;
  rootPid?: number;
  /** Gives the feed of the unit that a process has entered. */
  onEnter(entry: Entry): Feed | undefined;
  onBlind?(reason: string): void;
}

export const ticksOf = (nanoseconds: number): number =>
  Math.floor(nanoseconds / (1e9 / kernelUnits().ticksPerSecond));

export class Sensors {
  guard: Guard | undefined;
  tracer: Tracer | undefined;
  /** A sentence for each of the two that is missing. */
  readonly lacks: string[] = [];
  /** By the tracer's key. A unit has one for each command that systemd starts in it. */
  private readonly feeds = new Map<string, Feed>();
  private readonly routing = new Set<Promise<void>>();
  private lastKey = 0;
  private clock: NodeJS.Timeout | undefined;

  private constructor(private readonly scope: SensorScope) {}

  /** Starts as much as works here. */
  static async open(scope: SensorScope): Promise<Sensors> {
    const sensors = new Sensors(scope);
    const [, mapId] = await Promise.all([sensors.startGuard(), sensors.startTracer()]);
    sensors.guard?.useMap(mapId);
    sensors.watchClock();
    return sensors;
  }

  /** Gives the key under which the tracer can be told of the job's processes. */
  add(feed: Feed): number {
    this.feeds.set(String(++this.lastKey), feed);
    return this.lastKey;
  }

  remove(feed: Feed): void {
    for (const [key, each] of this.feeds) if (each === feed) this.feeds.delete(key);
    feed.close();
  }

  /** Resolves once each open that the guard holds now has reached its job's feed. */
  async catchUpWithGuard(): Promise<void> {
    await this.guard?.catchUp();
    await Promise.all(this.routing);
  }

  close(): void {
    clearInterval(this.clock);
    this.guard?.close();
    this.tracer?.close();
  }

  private async startGuard(): Promise<void> {
    const { cgroup, rootPid } = this.scope;
    const guard = new Guard(
      { cgroup, rootPid },
      {
        onOpen: (open) => this.route(open),
        onLapse: () => this.tellAll({ type: "gap", gap: GUARD_LAPSED }),
      },
    );
    await guard.start().then(
      () => (this.guard = guard),
      (error: unknown) => this.lacks.push(`fanotify does not work here: ${messageOf(error)}.`),
    );
  }

  /** Gives the id of the tracer's map of processes. */
  private async startTracer(): Promise<number | undefined> {
    try {
      if (readProcLink("self/ns/pid") !== FIRST_PID_NAMESPACE)
        throw new Error("the watcher is in a container");
      const program = findTrustedProgram("bpftrace", []);
      if (!program) throw new Error("bpftrace is not installed");
      const tracer = new Tracer(program, this.scope.cgroup, {
        onReport: (report) => this.deliver(report),
        onBatch: () => this.tellAll({ type: "pause" }),
        onDropped: (count) => this.tellAll({ type: "dropped", count }),
        onEnd: (reason) => this.loseTracer(reason),
      });
      const mapId = await tracer.ready();
      this.tracer = tracer;
      return mapId;
    } catch (error) {
      this.lacks.push(`eBPF does not work here: ${messageOf(error)}.`);
    }
  }

  private loseTracer(reason: string): void {
    this.tracer = undefined;
    this.guard?.useMap(undefined);
    const message = `The rest of this run is only sampled from /proc, because ${reason}.`;
    this.tellAll({ type: "gap", gap: { id: "sampled", message } });
    this.tellAll({ type: "blind" });
    this.scope.onBlind?.(reason);
  }

  private deliver(report: Report): void {
    const feed = report.type === "enter" ? this.scope.onEnter(report) : this.feeds.get(report.job);
    if (!feed) return;
    if (report.type === "enter") {
      this.feeds.set(report.job, feed);
      feed.processes.set(report.pid, ticksOf(report.startNs));
      if (report.startNs / 1e9 < (this.guard?.lapsedUntil ?? 0))
        feed.push({ type: "gap", gap: GUARD_LAPSED });
    }
    if (report.type === "fork") feed.processes.set(report.child, ticksOf(report.startNs));
    if (report.type === "exit") feed.processes.delete(report.pid);
    feed.push(report);
  }

  private route(open: GuardedOpen): void {
    // The tracer's report of this open comes first, and the opener may be so new that its fork is still on its way.
    const routing = Promise.resolve(this.tracer?.catchUp()).then(() => {
      this.routing.delete(routing);
      const owner = [...new Set(this.feeds.values())].find((feed) => feed.holds(open.pid));
      if (owner) owner.push({ type: "guarded", open });
      else void open.answer(true);
    });
    this.routing.add(routing);
  }

  private watchClock(): void {
    let last = performance.now();
    this.clock = setInterval(() => {
      const [stalledMs, now] = [performance.now() - last - CLOCK_MS, performance.now()];
      last = now;
      if (stalledMs < STALL_MS) return;
      const message = `The watcher was stopped or busy for ${Math.round(stalledMs / 1000)} s, and could not have stopped the job meanwhile.`;
      this.tellAll({ type: "gap", gap: { id: "watcher_stalled", message } });
    }, CLOCK_MS);
  }

  private tellAll(news: News): void {
    for (const feed of new Set(this.feeds.values())) feed.push(news);
  }
}
