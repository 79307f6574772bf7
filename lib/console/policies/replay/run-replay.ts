import { DEFAULT_QUARANTINE_AT } from "@/lib/console/records/run";
import { isAtLeast, type Severity } from "@/lib/events/types";
import type { ProcessCountAttempt, Decision } from "@/lib/policy/attempt";
import type { RunContext } from "@/lib/policy/context";
import type { PolicyException } from "@/lib/policy/exception";
import { normalAddressRule } from "@/lib/policy/parse/values";
import type { Judge } from "@/lib/policy/recorded/judge";
import type { Judges } from "@/lib/policy/recorded/judges";
import { LiveProcesses } from "@/lib/policy/recorded/live-processes";
import { contextOfRun, detailField } from "@/lib/policy/recorded/recorded";
import { rejudge, recordedSeverity, type Comparison, type Ruling } from "@/lib/policy/recorded/replay";
import { ifReadable } from "@/lib/policy/recorded/unreadable";
import { rolloutMode } from "@/lib/policy/rollout";
import type { Cause, RunExample } from "./report";
import { exampleOf, shownTarget } from "./shown";
import type { ReplayedEvent, ReplayedRun } from "./stored";
import type { Tally } from "./tally";

/** The random end of a private folder's name, which alone would give every run a context of its own. */
const RANDOM_NAME = /(?<=\/audit-|\/\.audit-tmp-\d+\/)[A-Za-z0-9]{6}$/;

/** What one run is replayed under. */
export interface Trial {
  draft: Judges;
  exceptions: readonly PolicyException[];
  /** The run's own text, if that is a policy. */
  own: Judges | undefined;
  onlyDifferences?: boolean;
}

function ratingOf(decision: Decision, { kind }: ReplayedEvent): Pick<Decision, "rule" | "entry"> {
  if (decision.ratedBy === undefined) return decision;
  const list = kind === "net_connect" || kind === "dns_query" ? "domains" : "paths";
  return { rule: `severity_rules.${decision.severity}.${list}`, entry: decision.ratedBy };
}

/** Throws now, since the run's own evaluator is built only if an event needs it. */
function checkExceptions({ exceptions }: ReplayedRun): void {
  for (const { kind, target } of exceptions ?? []) {
    if (kind === "address" || kind === "listener") normalAddressRule(target);
  }
}

/** Takes one run's events in order, and tells the tally what the draft changes, or that the run cannot be read. */
export class RunReplay {
  private judged: JudgedRun | undefined;

  constructor(
    private readonly run: ReplayedRun,
    trial: Trial,
    private readonly tally: Tally,
  ) {
    this.judged = ifReadable(() => {
      checkExceptions(run);
      return new JudgedRun(run, trial, tally);
    });
  }

  take(event: ReplayedEvent): void {
    const { judged } = this;
    if (!judged) return;
    this.judged = ifReadable(() => {
      judged.take(event);
      return judged;
    });
  }

  finish(): void {
    if (this.judged) this.judged.finish();
    else this.tally.unjudged("run_unreadable", exampleOf(this.run));
  }
}

class JudgedRun {
  private readonly comparison: Comparison;
  private readonly example: RunExample;
  private readonly processes = new LiveProcesses();
  private readonly withoutRandomName: (text: string) => string;
  private readonly recordedThreshold: Severity;
  private readonly threshold: Severity;
  private recordedCause: Cause | undefined;
  private cause: Cause | undefined;
  private isSampled: boolean;

  constructor(
    private readonly run: ReplayedRun,
    { draft, exceptions, own, onlyDifferences = false }: Trial,
    private readonly tally: Tally,
  ) {
    const isDryUnder = (judges: Judges | undefined): boolean =>
      judges !== undefined &&
      rolloutMode(judges.policy.rollout, { host: run.host, labels: run.labels ?? {} }).mode === "dry-run";
    // A run that was enforced against its own policy's word was started with --enforce, and would be again.
    if (run.mode === "enforce" && isDryUnder(draft) && !isDryUnder(own)) tally.unenforced++;

    const recorded = contextOfRun(run);
    const folder = recorded.privateFolder ?? "";
    const common = folder.replace(RANDOM_NAME, "XXXXXX");
    this.withoutRandomName = (text) => (common === folder ? text : text.replaceAll(folder, () => common));
    const context: RunContext = JSON.parse(this.withoutRandomName(JSON.stringify(recorded)));

    let ownJudge: Judge | undefined;
    this.comparison = {
      draft: draft.for(context, exceptions),
      own: () => (ownJudge ??= own?.for(context, run.exceptions ?? [])),
      onlyDifferences,
      isSameText: own?.yaml === draft.yaml,
      fromCollector: Boolean(run.collectorVersion ?? run.facts),
      hasFacts: Boolean(run.facts),
    };
    this.example = exampleOf(run);
    this.recordedThreshold = run.quarantineAt ?? DEFAULT_QUARANTINE_AT;
    const { quarantine_at } = draft.policy;
    this.threshold = own?.policy.quarantine_at === quarantine_at ? this.recordedThreshold : quarantine_at;
    this.isSampled = run.isolation === "sampled";
  }

  take(stored: ReplayedEvent): void {
    const event = { ...stored, path_or_addr: this.withoutRandomName(stored.path_or_addr) };
    const { kind, pid } = event;
    this.tally.events += event.count;
    if (isAtLeast(event.severity, this.recordedThreshold)) {
      this.recordedCause = this.worse(this.recordedCause, event, event.severity);
    }
    if (kind === "degradation" && event.path_or_addr === "no_gate") this.isSampled = true;
    if (kind === "process_exit" && typeof pid === "number") this.processes.exited(pid);
    const counts = kind === "process_spawn" ? this.processes.spawned(event) : [];
    for (const attempt of counts) this.takeCount(event, attempt);

    const ruling = counts.length > 0 ? {} : rejudge(event, this.comparison);
    const severity = ruling.decision?.severity ?? recordedSeverity(event, this.comparison);
    this.noteSeverity(event, severity);
    if (!this.isToldBySpawns(event)) this.noteChange(event, ruling, severity);
  }

  finish(): void {
    const { run, tally, example, cause, recordedCause } = this;
    tally.runs++;
    if (cause && !recordedCause) tally.runChanged("quarantined", example, cause);
    if (recordedCause && !cause) tally.runChanged("spared", example, recordedCause);

    const wasStopped = run.outcome ? run.outcome !== "completed" : Boolean(run.reviewId);
    if (!run.finishedAt) tally.unjudged("unfinished", example);
    else if (wasStopped) tally.unjudged("cut_short", example);
    if ((run.lastSeq ?? 0) > run.eventCount) tally.unjudged("incomplete", example);
    if (this.isSampled) tally.unjudged("sampled", example);
  }

  /** A limit that let a fork through leaves no event, so each spawn is put to both limits again. */
  private takeCount(spawn: ReplayedEvent, attempt: ProcessCountAttempt): void {
    const decision = this.comparison.draft.judge(attempt);
    const before = this.comparison.own()?.judge(attempt) ?? {
      allowed: true,
      severity: "info",
      entry: undefined,
    };
    const event = {
      ...spawn,
      kind: attempt.kind,
      count: 1,
      allowed: before.allowed,
      severity: before.severity,
    };
    // Under an unchanged limit the recorded violation speaks, since the gate also counted forks under way.
    if (decision.entry !== before.entry) this.noteSeverity(event, decision.severity);
    if (before.allowed || this.comparison.fromCollector)
      this.noteChange(event, { decision }, decision.severity);
  }

  /** The forks behind it went ahead, and each has a spawn with its own figure where this has only the first's. */
  private isToldBySpawns(event: ReplayedEvent): boolean {
    const { kind, blocked } = event;
    if ((kind !== "process_depth" && kind !== "process_fanout") || blocked) return false;
    const { fromCollector, own } = this.comparison;
    return fromCollector && own() !== undefined && detailField(event, "limit") !== undefined;
  }

  private noteSeverity(event: ReplayedEvent, severity: Severity): void {
    if (isAtLeast(severity, this.threshold)) this.cause = this.worse(this.cause, event, severity);
  }

  private noteChange(event: ReplayedEvent, { decision, blindSpot }: Ruling, severity: Severity): void {
    const { tally, example: run } = this;
    const { count, severity: recorded } = event;
    if (blindSpot) tally.unjudged(blindSpot, run, count, () => shownTarget(event.path_or_addr, this.run));

    const violates = isAtLeast(severity, this.threshold);
    const isReversed = decision !== undefined && decision.allowed !== event.allowed;
    if (!isReversed && violates === isAtLeast(recorded, this.recordedThreshold)) return;
    const occurrence = { run, count, recorded, cause: this.causeOf(event, severity) };
    if (isReversed) return tally.changed(decision.allowed ? "allowed" : "denied", decision, occurrence);
    const isRerated = decision !== undefined && severity !== recorded;
    const reason = isRerated ? ratingOf(decision, event) : { rule: "quarantine_at", entry: this.threshold };
    tally.changed(violates ? "raised" : "lowered", reason, occurrence);
  }

  private worse(known: Cause | undefined, event: ReplayedEvent, severity: Severity): Cause {
    return known && isAtLeast(known.severity, severity) ? known : this.causeOf(event, severity);
  }

  private causeOf({ kind, path_or_addr }: ReplayedEvent, severity: Severity): Cause {
    return { kind, target: shownTarget(path_or_addr, this.run), severity };
  }
}
