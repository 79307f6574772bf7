import { ERRNO, PTRACE_ATTACH, PTRACE_SEIZE, PTRACE_TRACEME } from "@/collectors/linux/constants";
import { readStat } from "@/collectors/linux/proc/stat";
import type { Call, Traps } from "../call";
import type { Thread } from "../job-thread";
import { answer, fail, PROCEED, type Reply } from "../reply";
import { actOnHostId } from "./other-processes";

/** Every other request works only on a thread that the caller traces already. */
const ATTACHING = [PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE];
const NO_LISTENER =
  "Here the gate needs ptrace for every call, so debuggers and LeakSanitizer do not work in the job.";

/** Holds the call until the gate has let go of the thread. */
function letTrace({ gate, thread: caller }: Call, target: Thread): Reply {
  const retry = (): number | undefined => {
    if (!target.process || gate.table.threads.get(target.tid) !== target) return -ERRNO.ESRCH;
    if (gate.debuggees.release(target, target.process)) return 0;
    // A zombie never stops, and cannot be traced either.
    return readStat(target.tid)?.state === "Z" ? -ERRNO.EPERM : undefined;
  };
  const finish = (result: number): Reply => {
    caller.onceOver(() => (target.isPromised = false));
    return result < 0 ? answer(result) : PROCEED;
  };
  const result = retry();
  return result === undefined ? { action: "wait", retry, finish, progress: () => undefined } : finish(result);
}

function traceMe(call: Call): Reply {
  const parent = readStat(call.process.pid)?.ppid ?? 0;
  // Programs try this to find out whether they are being debugged, so it is no sign of ill intent.
  if (call.gate.table.threadOfJob(parent)) return letTrace(call, call.thread);
  call.forbid("probe", { message: "Its parent is not one of the job's processes." });
  return fail(ERRNO.EPERM);
}

function attach(call: Call, id: number): Reply {
  const { gate } = call;
  gate.debuggees.review();
  const target = gate.debuggees.threadNamed(id);
  if (target) return target.process === call.process ? fail(ERRNO.EPERM) : letTrace(call, target);
  if (!gate.confinement.namespaces) {
    const reply = actOnHostId(call, id, false);
    return reply === PROCEED && gate.recorder.enforcing ? fail(ERRNO.EPERM) : reply;
  }
  // The only other process in the job's namespace is the first, which belongs to the sandbox.
  return id === 1 ? call.forbid("collector", { message: "It was aimed at the sandbox." }) : fail(ERRNO.ESRCH);
}

function ptrace(call: Call): Reply {
  const request = call.thread.int(0);
  if (!ATTACHING.includes(request)) return PROCEED;
  if (!call.gate.notifications) {
    call.forbid("probe", { message: NO_LISTENER });
    return fail(ERRNO.EPERM);
  }
  return request === PTRACE_TRACEME ? traceMe(call) : attach(call, call.thread.int(1));
}

export const PTRACE_TRAPS: Traps = {
  ptrace: { when: { argument: 0, isOneOf: ATTACHING }, handle: ptrace, ungated: { errno: ERRNO.EPERM } },
};
