import {
  CLONE_FILES,
  CLONE_NAMESPACE_FLAGS,
  CLONE_THREAD,
  CLONE_UNTRACED,
  CLONE_VM,
  ERRNO,
} from "@/collectors/linux/constants";
import { isNotable } from "@/collectors/recorder/event-recorder";
import type { ProcessCountAttempt } from "@/lib/policy/attempt";
import { USUAL_RULE } from "@/lib/policy/engine/process-rules";
import type { Call, Traps } from "../call";
import { fail, PROCEED, type Reply } from "../reply";
import { forbidNamespaces } from "./forbidden";

/** How LeakSanitizer starts the helper that traces the program. */
const LEAK_CHECKER = CLONE_VM | CLONE_FILES | CLONE_UNTRACED;

function withinLimit(call: Call, attempt: ProcessCountAttempt, figure: string): boolean {
  const decision = call.gate.evaluator.judge(attempt);
  if (!isNotable(decision)) return true;
  const detail = { [figure]: attempt.value, limit: decision.allowed ? undefined : Number(decision.entry) };
  const power = attempt.kind === "process_fanout" && decision.rule !== USUAL_RULE ? "block" : "flag";
  return call.record(attempt, decision, call.process.program, detail, power);
}

function mayMakeProcess(call: Call): boolean {
  const { gate, process } = call;
  let children = process.children.size + 1;
  for (const each of gate.table.forking)
    if (each.process === process && !(each.cloneFlags & CLONE_THREAD)) children++;
  return (
    withinLimit(call, { kind: "process_fanout", value: children }, "children") &&
    withinLimit(call, { kind: "process_depth", value: process.depth + 1 }, "depth")
  );
}

function withinTaskLimit({ gate }: Call): boolean {
  const { maxTasks, table, recorder } = gate;
  if (maxTasks === undefined || table.taskCount + table.forking.size < maxTasks) return true;
  recorder.limitReached("tasks", `The job reached its limit of ${maxTasks} processes and threads.`);
  return false;
}

function fork(call: Call, flags: number): Reply {
  const { gate, process, thread } = call;
  const isLeakCheck = gate.notifications && (flags & LEAK_CHECKER) === LEAK_CHECKER;
  if (flags & CLONE_UNTRACED && !isLeakCheck)
    return call.forbid("collector", { message: "A child may not leave the gate." });
  if (flags & CLONE_NAMESPACE_FLAGS) {
    const reply = forbidNamespaces(call);
    if (reply !== PROCEED) return reply;
  }
  if (!withinTaskLimit(call) || (!(flags & CLONE_THREAD) && !mayMakeProcess(call))) return fail(ERRNO.EAGAIN);
  thread.cloneFlags = flags;
  if (isLeakCheck || !thread.isTraced) gate.debuggees.expectOffspring(thread, process);
  // Forks that are under way at the same moment must count each other.
  gate.table.forking.add(thread);
  thread.onceOver(() => gate.table.forking.delete(thread));
  return PROCEED;
}

export const FORK_TRAPS: Traps = {
  clone: {
    handle: (call) => fork(call, call.thread.int(0)),
    ungated: { errno: ERRNO.EPERM, when: { argument: 0, hasAnyBit: CLONE_NAMESPACE_FLAGS } },
  },
  fork: { handle: (call) => fork(call, 0) },
  vfork: { handle: (call) => fork(call, 0) },
};
