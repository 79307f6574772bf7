// How `lint`, a rerun's forecast and `suggest` judge a stored event. Replay compares two policies, in replay.ts.
import type { Attempt, Decision, ExecAttempt } from "../attempt";
import type { Evaluator } from "../engine/evaluator";
import type { Judge } from "./judge";
import type { LiveProcesses } from "./live-processes";
import {
  attemptOf,
  detailField,
  detailText,
  interpreterOf,
  type ObservedEvent,
  type RecordedEvent,
  type RecordedRun,
} from "./recorded";

/** The interpreter of a script that really started. */
export function startedInterpreter(event: ObservedEvent): ExecAttempt | undefined {
  return event.blocked || detailText(event, "error") ? undefined : interpreterOf(event);
}

/** What a policy makes of an event in a profile. */
export function decideProfiled(event: ObservedEvent, judge: Judge): Decision {
  const attempt = attemptOf(event);
  const { allowed, severity } = event;
  const rule = event.rule ?? event.kind;
  // No policy has a say in these, and a profile does not list the collector's folders or the job's streams.
  if (!attempt || rule === "stdio" || rule.startsWith("collector.")) return { allowed, severity, rule };
  const decision = judge.judge(attempt, event);
  if (decision.allowed) return judge.judge(startedInterpreter(event) ?? attempt, event);
  if (detailField(event, "folded") !== true || attempt.kind !== "fs_read") return decision;
  // The paths are gone, so a policy that allows a part of the folder may have allowed them all.
  const mayPass = judge
    .boundariesBelow(attempt.path)
    .some((path) => judge.judge({ ...attempt, path }).allowed);
  return mayPass ? { ...decision, severity: "info" } : decision;
}

/** What would happen if a rerun repeated the event, or why that cannot be known. */
export function decideRerun(
  event: RecordedEvent,
  run: RecordedRun,
  evaluator: Evaluator,
): { attempt: Attempt; decision: Decision } | "guard" | "no_rule" | "no_home" {
  const attempt = attemptOf(event);
  // The evaluator knows the collector's own files only if the run recorded its facts.
  if (event.rule?.startsWith("collector.")) return "guard";
  if (!attempt) return "no_rule";
  return "path" in attempt && !run.home ? "no_home" : { attempt, decision: evaluator.judge(attempt) };
}

/** Everything that a policy must allow for the event to pass. Events must come in order. */
export function attemptsBehind(event: ObservedEvent, processes: LiveProcesses): Attempt[] {
  if (event.kind === "process_spawn") return processes.spawned(event);
  const interpreter = event.allowed ? interpreterOf(event) : undefined;
  const isScript = interpreter?.path !== event.path_or_addr;
  return [attemptOf(event), isScript ? interpreter : undefined].filter((attempt) => attempt !== undefined);
}
