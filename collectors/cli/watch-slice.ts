import { execFile } from "node:child_process";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import { visible } from "@/lib/text/visible";
import { findUnit, type Target } from "../backends/sampled/target";
import { startTimeMs } from "../backends/sampled/watched-context";
import { sensedBackend, unguardedGaps } from "../backends/sensors/backend";
import { blockedInEveryHome } from "../backends/sensors/blocked-files";
import { Feed } from "../backends/sensors/feed";
import { Sensors, type Entry } from "../backends/sensors/sensors";
import { enteredUnit, findSlice, unitsIn, type Slice } from "../backends/sensors/slice";
import { SIGNAL } from "../linux/constants";
import type { RunOptions } from "../plan/options";
import { loadRunConfig } from "../plan/run-config";
import { parseAnalysisId, parseLabels, parseRunFlags } from "./run-flags";
import { audit } from "./run-job";
import { onEndingSignals, whyNoSensors, type WatchFlags } from "./watch-job";

const RECHECK_MS = 10_000;
const FOR_ONE_JOB = {
  ...{ pid: "--pid", unit: "--unit", user: "--user", analysisId: "--analysis-id" },
  ...{ auditLog: "--audit-log", result: "--result" },
} as const;

/** A unit's own settings must not get it out of being watched, so one that is wrong is left out. */
function optionsFor(unit: string, { command, folders }: Target, common: RunOptions): RunOptions {
  const { SANDBOX_AUDIT_ANALYSIS_ID: id, SANDBOX_AUDIT_LABELS: labels = "" } = folders.variables;
  const orElse = <Value>(name: string, parse: () => Value): Value | undefined => {
    try {
      return parse();
    } catch (error) {
      tell(`${unit}: ${name} is ignored. ${visible(messageOf(error))}`);
    }
  };
  const own = orElse("SANDBOX_AUDIT_LABELS", () => {
    const texts = [
      ...labels.split(",").filter(Boolean),
      ...Object.keys(common.labels).map((key) => `${key}=`),
      "unit=",
    ];
    return parseLabels(texts);
  });
  return {
    ...common,
    command,
    analysisId: orElse("SANDBOX_AUDIT_ANALYSIS_ID", () => parseAnalysisId(id || undefined)),
    labels: { ...own, ...common.labels, unit },
  };
}

/** Gives each unit a run, from when its first program starts until its last has ended. */
class SliceWatch {
  private readonly runs = new Map<string, { feed: Feed; signal(number: number): void }>();
  /** With those whose unit has started again while they deliver their last events. */
  private readonly unfinished = new Set<Promise<unknown>>();
  private isStopping = false;

  constructor(
    private readonly slice: Slice,
    private readonly options: RunOptions,
    private readonly opened: Promise<Sensors>,
  ) {}

  onEnter(entry: Entry): Feed | undefined {
    const { unit, target } = enteredUnit(this.slice, entry) ?? {};
    return unit && target ? this.feedOf(unit, target, true) : undefined;
  }

  /** A unit that is younger than `minAgeMs` is left to the tracer, since systemd may still be setting it up. */
  async addRunningUnits(minAgeMs = 0): Promise<void> {
    for (const unit of unitsIn(this.slice.cgroup).filter((name) => !this.runs.has(name))) {
      // It may have ended meanwhile.
      const target = await findUnit(unit, false).catch(() => undefined);
      if (target && Date.now() - startTimeMs(target.main) >= minAgeMs) this.feedOf(unit, target, false);
    }
  }

  async stop(signal: number): Promise<void> {
    this.isStopping = true;
    for (const run of this.runs.values()) run.signal(signal);
    await Promise.all(this.unfinished);
  }

  private feedOf(unit: string, target: Target, isFromStart: boolean): Feed | undefined {
    const current = this.runs.get(unit);
    if (current && !current.feed.isClosed) return current.feed;
    if (this.isStopping) return undefined;
    const feed = new Feed(target.cgroup);
    const backend = sensedBackend(
      target,
      unit,
      { open: () => this.opened, isShared: true },
      feed,
      isFromStart,
    );
    let signal: (number: number) => void = () => {};
    const done = audit(optionsFor(unit, target, this.options), backend, undefined, (send) => {
      signal = send;
      return { notice: (line) => tell(`${unit}: ${line}`), suspended: () => {} };
    }).then(async () => {
      (await this.opened).remove(feed);
      this.unfinished.delete(done);
      if (this.runs.get(unit)?.feed === feed) this.runs.delete(unit);
    });
    this.unfinished.add(done);
    this.runs.set(unit, { feed, signal });
    return feed;
  }
}

/** Runs until a signal ends it. Gives the status to exit with. */
export async function watchSlice(name: string, flags: WatchFlags): Promise<number> {
  const [, misplaced] = Object.entries(FOR_ONE_JOB).find(([key]) => key in flags) ?? [];
  if (misplaced)
    throw new UserError(`${misplaced} does not go with --slice, where each unit is a run of its own.`);
  const why = whyNoSensors();
  if (why) throw new UserError(`--slice cannot work by sampling. ${why}`);
  const slice = findSlice(name);
  const options = parseRunFlags(["watch"], flags);
  const { policy } = await loadRunConfig(options, { id: slice.name, released: [] }, tell);

  let end: (how: { signal: number; status: number }) => void;
  const ended = new Promise<{ signal: number; status: number }>((resolve) => (end = resolve));
  const onBlind = (reason: string): void => {
    tell(`No new unit can be seen, because ${reason}.`);
    end({ signal: SIGNAL.SIGTERM, status: EXIT.collectorFailed });
  };
  const opened = Sensors.open({ cgroup: slice.cgroup, onEnter: (entry) => watch.onEnter(entry), onBlind });
  const watch: SliceWatch = new SliceWatch(slice, options, opened);
  onEndingSignals((signal) => end({ signal, status: 0 }));
  const sensors = await opened;
  try {
    if (!sensors.tracer) throw new UserError(`--slice needs eBPF. ${sensors.lacks.join(" ")}`);
    // A unit's first call can come before its run has been prepared.
    const blocked = blockedInEveryHome(policy.policy);
    const unmarkable = (await sensors.guard?.mark([...blocked.inodes.keys()])) ?? [];
    for (const { message } of unguardedGaps(blocked, unmarkable)) tell(message);
    await watch.addRunningUnits();
    // A unit has no run if its start was dropped, or if its run could not be prepared.
    setInterval(() => void watch.addRunningUnits(RECHECK_MS).catch(() => undefined), RECHECK_MS);
    tell([`Watching the slice ${slice.name}.`, ...sensors.lacks].join(" "));
    if (process.env.NOTIFY_SOCKET) execFile("systemd-notify", ["--ready"], () => undefined);
    const { signal, status } = await ended;
    await watch.stop(signal);
    return status;
  } finally {
    sensors.close();
  }
}
