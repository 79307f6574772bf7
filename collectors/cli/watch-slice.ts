import { execFile } from "node:child_process";
import { accessSync, constants, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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
import { declaredCommand } from "../backends/sensors/unit-command";
import { SIGNAL } from "../linux/constants";
import type { RunOptions } from "../plan/options";
import { loadRunConfig } from "../plan/run-config";
import type { Degradation } from "../recorder/event-recorder";
import { parseAnalysisId, parseLabels, parseRunFlags } from "./run-flags";
import { audit } from "./run-job";
import { onEndingSignals, whyNoSensors, type WatchFlags } from "./watch-job";

const RECHECK_MS = 10_000;
/** Leaves room for the rest of a file's name. */
const MAX_NAME_LENGTH = 200;
const FOR_ONE_JOB = {
  pid: "--pid",
  unit: "--unit",
  user: "--user",
  analysisId: "--analysis-id",
  result: "--result",
} as const;
const JOINED_LATE: Degradation = {
  id: "joined_late",
  message: "The unit was already running, and this run lacks what it had done until then.",
};

interface UnitRun {
  feed: Feed;
  signal(number: number): void;
}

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
  private readonly runs = new Map<string, UnitRun>();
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

  private feedOf(unit: string, target: Target, hasEntered: boolean): Feed | undefined {
    const current = this.runs.get(unit);
    if (current && !current.feed.isClosed) return current.feed;
    if (this.isStopping) return undefined;
    const run: UnitRun = { feed: new Feed(target.cgroup), signal: () => {} };
    const done = this.carryOut(unit, target, hasEntered, run)
      .catch((error: unknown) => tell(`${unit}: It cannot be watched yet: ${visible(messageOf(error))}`))
      .then(async () => {
        (await this.opened).remove(run.feed);
        this.unfinished.delete(done);
        if (this.runs.get(unit) === run) this.runs.delete(unit);
      });
    this.unfinished.add(done);
    this.runs.set(unit, run);
    return run.feed;
  }

  private async carryOut(unit: string, seen: Target, hasEntered: boolean, run: UnitRun): Promise<void> {
    const notice = (line: string): void => tell(`${unit}: ${line}`);
    // In a unit that is older than the sensors, the first program that they see is some passing child.
    const isChild = hasEntered && seen.scope().some(({ startTicks }) => startTicks < seen.main.startTicks);
    const isFromStart = hasEntered && !isChild;
    if (!isFromStart) run.feed.push({ type: "gap", gap: JOINED_LATE });
    const [target, declared] = await Promise.all([
      isChild ? findUnit(unit, false).catch(() => seen) : seen,
      declaredCommand(unit).catch((error: unknown) => {
        notice(`Its first program stands for its ExecStart, which is unknown: ${visible(messageOf(error))}`);
      }),
    ]);
    if (this.isStopping) return notice("It has no run, because the watcher is stopping.");
    const sensors = { open: () => this.opened, isShared: true };
    const backend = sensedBackend(target, unit, sensors, run.feed, isFromStart);
    const options = optionsFor(unit, { ...target, command: declared ?? target.command }, this.options);
    await audit({ ...options, auditLog: this.logFor(unit, run.feed) }, backend, undefined, (signal) => {
      run.signal = signal;
      return { notice, suspended: () => {} };
    });
  }

  /** A unit whose log cannot be made is watched without one. */
  private logFor(unit: string, feed: Feed): string | undefined {
    const folder = this.options.auditLog;
    if (folder === undefined) return undefined;
    try {
      makeLogFolder(folder);
      const path = join(realpathSync(folder), `${unit.slice(0, MAX_NAME_LENGTH)}.${Date.now()}.jsonl`);
      writeFileSync(path, "", { flag: "wx" });
      return path;
    } catch (error) {
      feed.push({
        type: "gap",
        gap: { id: "audit_log", message: `This run has no audit log: ${messageOf(error)}` },
      });
    }
  }
}

function makeLogFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new UserError(`With --slice, --audit-log names a folder that can be written: ${messageOf(error)}.`);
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
  if (options.auditLog) makeLogFolder(options.auditLog);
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
