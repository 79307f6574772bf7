// Nearly all of a busy job's attempts are allowed file calls that differ only in their paths. The gate passes those
// on in a short form, so that the job does not wait while their events are made.
import type { Observation } from "@/lib/events/types";
import type { Decision, FileAttempt } from "@/lib/policy/attempt";
import { Deduplicator, timestamp } from "./deduplicator";
import { foldedDetail } from "./event-recorder";

/** What many routine attempts have in common. A message between threads holds each such object only once. */
export interface Routine extends Pick<FileAttempt, "kind" | "op" | "exists"> {
  decision: Decision;
  syscall: string;
  program: string;
  /** Attempts with the same key are repeats, if they are folded or have the same path. */
  key: string;
}

export type RoutineAttempt = [routine: Routine, path: string, pid: number, atMs: number, requested?: string];

export function makeRoutine(facts: Omit<Routine, "key">): Routine {
  const { kind, op, exists, decision, program } = facts;
  const key = decision.foldInto
    ? `${kind} ${decision.foldInto}`
    : `${op} ${exists} ${decision.rule} ${program}\0`;
  return { ...facts, key };
}

/** Makes the events of routine attempts, and counts their repeats. */
export class RoutineRecorder extends Deduplicator {
  record([routine, path, pid, atMs, requested]: RoutineAttempt): void {
    const { kind, op, exists, syscall, program, decision } = routine;
    const { severity, rule, foldInto } = decision;
    const key = foldInto ? routine.key : routine.key + path;
    if (this.repeat(key, pid)) return;
    const event: Observation = {
      ts: timestamp(atMs),
      kind,
      path_or_addr: foldInto ?? path,
      severity,
      allowed: true,
      blocked: false,
      count: 1,
      pid,
      rule,
      raw_detail: foldInto ? foldedDetail(kind, decision, path) : { op, exists, requested, syscall, program },
    };
    this.first(key, event, foldInto !== undefined);
  }
}
