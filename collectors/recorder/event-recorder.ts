import {
  isAtLeast,
  type EventDetail,
  type EventKind,
  type Observation,
  type RunMode,
} from "@/lib/events/types";
import type { Decision } from "@/lib/policy/attempt";
import type { Evaluator } from "@/lib/policy/engine/evaluator";
import { EXCEPTION_RULE } from "@/lib/policy/exception";
import { Deduplicator, timestamp } from "./deduplicator";

/** An attempt as it will be recorded. */
export interface RawEvent {
  kind: EventKind;
  target: string;
  pid?: number;
  detail: EventDetail;
}

/** A protection or feature that was asked for, but that this run cannot provide. */
export interface Degradation {
  id: string;
  message: string;
}

/** What a denial can do. `flag` blocks only an attempt that quarantines the job. `none`: it is too late to block. */
export type Power = "block" | "flag" | "none";

/** Whether an attempt that otherwise goes unrecorded when it is allowed needs an event. */
export function isNotable({ allowed, rule }: Decision): boolean {
  return !allowed || rule === EXCEPTION_RULE;
}

/** The facts, besides the target, that affect a decision. Attempts are repeats only if these match too. */
function factsKey(kind: EventKind, detail: EventDetail): string {
  if (kind === "fs_read" || kind === "fs_write") {
    return `${detail.op} ${detail.exists} ${detail.foreign} ${detail.in_new_repository} ${detail.finding} ${detail.futile} ${detail.reason}`;
  }
  const { op, protocol, host, address, listener, intent, requested, children, depth } = detail;
  const request =
    op === "request" ? [detail.method, detail.method_overrides, detail.credentials, detail.url_path] : [];
  return [op, protocol, host, address, listener, intent, requested, children, depth, ...request].join(" ");
}

export function foldedDetail(kind: EventKind, { allowed, foldInto }: Decision, target: string): EventDetail {
  return { op: allowed && kind === "fs_read" ? "read" : "write", folded: foldInto !== target };
}

/** Turns the policy's decisions into what happens in this run's mode, and into events. */
export class EventRecorder {
  /** The first attempt that was bad enough to stop the job. */
  cause: Observation | undefined;
  readonly enforcing: boolean;
  private readonly deduplicator: Deduplicator;
  private readonly announced = new Set<string>();

  constructor(
    readonly evaluator: Evaluator,
    mode: RunMode,
    private readonly emit: (event: Observation) => void,
  ) {
    this.enforcing = mode === "enforce";
    this.deduplicator = new Deduplicator(emit);
  }

  /** Whether an attempt with this decision may go ahead. */
  lets(decision: Decision): boolean {
    return decision.allowed || !(this.enforcing || decision.guard);
  }

  /** Records the attempt, and says whether it may go ahead. */
  record(rawEvent: RawEvent, decision: Decision, power: Power = "block"): boolean {
    const { kind, pid, detail } = rawEvent;
    const { allowed, severity, rule, foldInto } = decision;
    const stops = this.enforcing && !allowed && this.evaluator.quarantines(severity);
    const blocked = power === "block" ? !this.lets(decision) : power === "flag" && stops;

    // Violations are de-duplicated per process, and routine attempts per program.
    const actor = power !== "flag" && isAtLeast(severity, "medium") ? pid : detail.program;
    const key = foldInto
      ? `${kind} ${severity} ${allowed} ${foldInto}`
      : `${kind} ${severity} ${blocked} ${rule} ${factsKey(kind, detail)} ${actor}\0${rawEvent.target}`;
    if (this.deduplicator.repeat(key, pid)) return !blocked;

    if (isNotable(decision) && decision.entry !== undefined) detail.rule_entry = decision.entry;
    const event: Observation = {
      ts: timestamp(),
      kind,
      path_or_addr: foldInto ?? rawEvent.target,
      severity,
      allowed,
      blocked,
      count: 1,
      pid,
      rule,
      raw_detail: foldInto ? foldedDetail(kind, decision, rawEvent.target) : detail,
    };
    if (stops && !this.cause) {
      this.cause = event;
      this.flushAll();
    }
    this.deduplicator.first(key, event, foldInto !== undefined && !stops);
    return !blocked;
  }

  /** Records something that no rule judges, such as an exit. It is never folded. */
  note({ kind, target, pid, detail }: RawEvent): void {
    const rating = { severity: "info", allowed: true, blocked: false } as const;
    this.emit({ ts: timestamp(), kind, path_or_addr: target, ...rating, count: 1, pid, raw_detail: detail });
  }

  /** Records an allowed attempt whose detail is its own, such as a connection's bytes. It is never folded. */
  permit({ kind, target, pid, detail }: RawEvent, { severity, rule, entry }: Decision): void {
    if (rule === EXCEPTION_RULE) detail.rule_entry = entry;
    const rating = { severity, allowed: true, blocked: false, rule };
    this.emit({ ts: timestamp(), kind, path_or_addr: target, ...rating, count: 1, pid, raw_detail: detail });
  }

  /** Each is recorded once a run. */
  degrade({ id, message }: Degradation): void {
    this.announce("degradation", id, message, false);
  }

  /** The first time that the job is held to one of its limits. That is no sign of ill intent. */
  limitReached(id: string, message: string): void {
    this.announce("resource_limit", id, message, true);
  }

  flushDue(): void {
    this.deduplicator.flush();
  }

  flushAll(): void {
    this.deduplicator.flush(Infinity);
  }

  private announce(kind: EventKind, id: string, message: string, blocked: boolean): void {
    if (this.announced.has(`${kind} ${id}`)) return;
    this.announced.add(`${kind} ${id}`);
    const rating = { severity: this.evaluator.noteSeverity, allowed: !blocked, blocked };
    this.emit({ ts: timestamp(), kind, path_or_addr: id, ...rating, count: 1, raw_detail: { message } });
  }
}
