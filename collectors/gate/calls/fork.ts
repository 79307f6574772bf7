import type { ProcessCountAttempt } from "@/lib/policy/attempt";
import type { Power } from "../../events/referee";
import { CLONE, ERRNO } from "../../kernel/constants";
import type { Call, Traps } from "../call";
import { fail, PROCEED, proceedThen, type Reply } from "../reply";
import { forbidNamespaces } from "./forbidden";

function withinLimit(call: Call, attempt: ProcessCountAttempt, figure: string, power: Power): boolean {
  const verdict = call.gate.evaluator.judge(attempt);
  if (verdict.allowed) return true;
  const detail = { [figure]: attempt.value, limit: Number(verdict.entry) };
  return call.record(attempt, verdict, call.process.program, detail, power);
}

function fork(call: Call, flags: number): Reply {
  const { process, thread } = call;
  if (flags & CLONE.UNTRACED) return call.forbid("collector", { message: "A child may not leave the gate." });
  if (flags & CLONE.NEW_NAMESPACES) {
    const reply = forbidNamespaces(call);
    if (reply !== PROCEED) return reply;
  }
  thread.cloneFlags = flags;
  if (flags & CLONE.THREAD) return PROCEED;

  const children = process.children.size + process.forksUnderWay + 1;
  const permitted =
    withinLimit(call, { kind: "process_fanout", value: children }, "children", "block") &&
    withinLimit(call, { kind: "process_depth", value: process.depth + 1 }, "depth", "flag");
  if (!permitted) return fail(ERRNO.EAGAIN);
  if (process.threadCount === 1) return PROCEED;
  // Threads that fork at the same moment must count each other.
  process.forksUnderWay++;
  thread.isForking = true;
  return proceedThen(() => thread.finishFork());
}

export const FORK_TRAPS: Traps = {
  clone: {
    handle: (call) => fork(call, call.thread.int(0)),
    ungated: { errno: ERRNO.EPERM, when: { argument: 0, hasAnyBit: CLONE.NEW_NAMESPACES } },
  },
  fork: { handle: (call) => fork(call, 0) },
  vfork: { handle: (call) => fork(call, 0) },
};
