import { isAtLeast, type AuditEvent, type Observation, type Severity } from "@/lib/events/types";
import { UNPLANTED_RULE } from "@/lib/policy/engine/file-rules";
import { USUAL_RULE } from "@/lib/policy/engine/process-rules";
import { visible } from "@/lib/text/visible";
import type { Degradation } from "./event-recorder";
import { CERTIFICATE_REFUSED, hintFor } from "./hints";
import { sanitise } from "./sanitise";
import { UnlistedPaths } from "./unlisted-paths";

/** Takes events as lines of JSON, in order. `urgent` ones should be made safe at once. */
export type EventSink = (lines: string[], urgent: boolean) => void;

const MAX_HINTS = 8;
const RAISING = { memory: "Raise --memory to give it more.", tasks: "Raise --max-tasks to allow more." };

type Follower = (event: AuditEvent, line: string) => void;
const followers: Follower[] = [];

/** Calls `follower` with every event of the run. A collector process handles only one run. */
export function followEvents(follower: Follower): void {
  followers.push(follower);
}

/** The one stream of a run's events: it numbers them, hands them to the sinks, and keeps the totals. */
export class RunLog {
  lastSeq = 0;
  readonly denials = { total: 0, by_severity: {} as Partial<Record<Severity, number>> };
  readonly degradations: Degradation[] = [];
  readonly hints = new Set<string>();
  readonly unlisted = new UnlistedPaths();
  readonly protectedChanges: { path: string; change: string }[] = [];
  /** The protected paths that the gate let the job write. */
  readonly unplanted = new Set<string>();
  /** The first limit on memory or tasks that the job ran into. */
  limitReached: string | undefined;
  worstDenial: AuditEvent | undefined;
  /** The first event at or above the policy's `quarantine_at`. */
  violation: AuditEvent | undefined;
  private readonly sinks: EventSink[] = [];

  constructor(
    private readonly quarantineAt: Severity,
    private readonly onDegradation: (degradation: Degradation) => void,
  ) {}

  addSink(sink: EventSink): void {
    this.sinks.push(sink);
  }

  record(observations: readonly Observation[]): void {
    if (observations.length === 0) return;
    let urgent = false;
    const lines = observations.map((observation) => {
      const event: AuditEvent = { seq: ++this.lastSeq, ...sanitise(observation) };
      if (event.kind === "degradation") this.noteDegradation(event);
      // Reaching a limit, or having more processes than usual, is no attempt that the policy denied.
      if (event.kind === "resource_limit") this.noteLimit(event);
      else if (event.allowed) this.noteAllowed(event);
      else if (event.rule !== USUAL_RULE) this.noteDenial(event);
      urgent ||= isAtLeast(event.severity, "high") || event === this.violation;
      const line = JSON.stringify(event);
      for (const follower of followers) follower(event, line);
      return line;
    });
    for (const sink of this.sinks) sink(lines, urgent);
  }

  private noteDegradation({ path_or_addr: id, raw_detail }: AuditEvent): void {
    const degradation = { id, message: raw_detail?.message ?? id };
    this.degradations.push(degradation);
    this.onDegradation(degradation);
  }

  private noteLimit({ path_or_addr: id, raw_detail }: AuditEvent): void {
    if (id === "memory" || id === "tasks") this.limitReached ??= `${raw_detail?.message} ${RAISING[id]}`;
  }

  private noteAllowed({ kind, rule, path_or_addr: path, raw_detail }: AuditEvent): void {
    if (rule === UNPLANTED_RULE) this.unplanted.add(path);
    if (raw_detail?.op === CERTIFICATE_REFUSED && this.hints.size < MAX_HINTS)
      this.hints.add(visible(raw_detail.message ?? ""));
    const change = kind === "other" ? raw_detail?.change : undefined;
    if (typeof change === "string") this.protectedChanges.push({ path, change });
  }

  private noteDenial(event: AuditEvent): void {
    const { severity, count } = event;
    this.denials.total += count;
    this.denials.by_severity[severity] = (this.denials.by_severity[severity] ?? 0) + count;
    if (!this.worstDenial || !isAtLeast(this.worstDenial.severity, severity)) this.worstDenial = event;
    if (isAtLeast(severity, this.quarantineAt)) this.violation ??= event;
    this.unlisted.add(event);
    const hint = hintFor(event);
    if (hint && this.hints.size < MAX_HINTS) this.hints.add(hint);
  }
}
