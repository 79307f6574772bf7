// A job may act on its own processes only. In a PID namespace it cannot name any other.
import { ERRNO, F_SETOWN, F_SETOWN_EX, IOPRIO_WHO_PROCESS, PRIO_PROCESS } from "@/collectors/linux/constants";
import { LANDLOCK_ABI } from "@/collectors/linux/landlock-abi";
import { syscall } from "@/collectors/linux/libc";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { readStat } from "@/collectors/linux/proc/stat";
import type { Call, Trap, Traps } from "../call";
import { answer, fail, PROCEED, type Reply } from "../reply";

const EVERY_PROCESS = -1;

function isCollector(id: number): boolean {
  return fieldOf(readProcText(`${id}/status`) ?? "", "Tgid") === String(process.pid);
}

function kernelConfinesSignals({ gate }: Call): boolean {
  return gate.confinement.landlockAbi >= LANDLOCK_ABI.signals;
}

/** `id` is as the gate sees it. */
export function actOnHostId(call: Call, id: number, harmless: boolean): Reply {
  if (id <= 0 || call.gate.table.includes(id)) return PROCEED;
  if (!readStat(id)) return fail(ERRNO.ESRCH);
  const intent = harmless ? "probe" : isCollector(id) ? "collector" : "forbidden";
  return call.forbid(intent, { target_pid: id, message: "It was aimed at a process outside the job." });
}

function actOn(call: Call, id: number, harmless = false): Reply {
  return call.gate.confinement.namespaces ? PROCEED : actOnHostId(call, id, harmless);
}

/** The job shares its process group with the collector and perhaps a shell, so the gate picks out the job's own. */
function signalGroup(call: Call, id: number, signal: number): Reply {
  const { gate, process: caller } = call;
  if (gate.confinement.namespaces && id !== 0) return PROCEED;
  const group = id === 0 ? readStat(caller.pid)?.processGroup : -id;
  const reachesCollector = id === EVERY_PROCESS || group === readStat(process.pid)?.processGroup;
  if (!gate.recorder.enforcing && !reachesCollector) return PROCEED;

  const members = [...gate.table.processes.keys()].filter(
    (pid) =>
      gate.table.holds(pid) &&
      (id === EVERY_PROCESS ? pid !== caller.pid : readStat(pid)?.processGroup === group),
  );
  if (members.length === 0) {
    if (syscall("kill", id, 0) === -ERRNO.ESRCH || gate.table.includes(-id)) return fail(ERRNO.ESRCH);
    const detail = { target_pid: id, message: "It was aimed at processes outside the job." };
    return call.forbid(reachesCollector ? "collector" : signal === 0 ? "probe" : "forbidden", detail);
  }
  return answer(Math.max(...members.map((pid) => syscall("kill", pid, signal))));
}

function kill(call: Call): Reply {
  const [id, signal] = [call.thread.int(0), call.thread.int(1)];
  return id > 0 ? actOn(call, id, signal === 0) : signalGroup(call, id, signal);
}

function signalByDescriptor(call: Call): Reply {
  const { thread, gate } = call;
  const signal = thread.int(1);
  const id = Number(fieldOf(readProcText(`${thread.tid}/fdinfo/${thread.int(0)}`) ?? "", "Pid") ?? 0);
  if (id < 0) return fail(ERRNO.ESRCH);
  const reply = actOnHostId(call, id, signal === 0);
  if (reply !== PROCEED || kernelConfinesSignals(call)) return reply;
  // A folder in /proc serves as a descriptor too, and a flag widens the signal to a whole group.
  if (id === 0 || thread.int(3) !== 0) return fail(ERRNO.EINVAL);
  // Sent from here, because the descriptor could be swapped after the check.
  return gate.recorder.enforcing ? answer(syscall("kill", id, signal)) : PROCEED;
}

/** Whoever owns a descriptor is signalled about it. `owner` is undefined when it lies in memory. */
export function setSignalOwner(call: Call, owner: number | undefined): Reply {
  if (owner !== undefined && owner >= 0) return actOn(call, owner);
  if (kernelConfinesSignals(call) || call.gate.confinement.namespaces) return PROCEED;
  return call.forbid("probe", {
    message: "A descriptor's signals can only be sent to one process of the job.",
  });
}

function fcntl(call: Call): Reply {
  const command = call.thread.int(1);
  if (command === F_SETOWN) return setSignalOwner(call, call.thread.int(2));
  return command === F_SETOWN_EX ? setSignalOwner(call, undefined) : PROCEED;
}

/** `oneProcess` is the value of the first argument that makes the second a process, and not a group or user. */
function priority(oneProcess: number): Trap {
  return {
    handle: (call) =>
      call.thread.int(0) === oneProcess
        ? actOn(call, call.thread.int(1))
        : call.forbid("forbidden", { message: "It was aimed at a whole group or user." }),
  };
}

function signalTo(signalArgument: number): Trap {
  return { handle: (call) => actOn(call, call.thread.int(0), call.thread.int(signalArgument) === 0) };
}

const BY_FIRST_ARGUMENT: Trap = {
  when: { argument: 0, isNotZero: true },
  handle: (call) => actOn(call, call.thread.int(0)),
};
const INTO_MEMORY: Trap = { ...BY_FIRST_ARGUMENT, ungated: { errno: ERRNO.EPERM } };
const BY_DESCRIPTOR: Trap = { handle: (call) => call.forbid("collector"), ungated: { errno: ERRNO.EPERM } };

export const OTHER_PROCESS_TRAPS: Traps = {
  kill: { handle: kill },
  tkill: signalTo(1),
  tgkill: signalTo(2),
  rt_sigqueueinfo: signalTo(1),
  rt_tgsigqueueinfo: signalTo(2),
  pidfd_send_signal: { handle: signalByDescriptor },
  fcntl: { when: { argument: 1, isOneOf: [F_SETOWN, F_SETOWN_EX] }, handle: fcntl },
  prlimit64: {
    ...BY_FIRST_ARGUMENT,
    handle: (call) => actOn(call, call.thread.int(0), call.thread.pointer(2) === 0),
  },
  sched_setaffinity: BY_FIRST_ARGUMENT,
  sched_setscheduler: BY_FIRST_ARGUMENT,
  sched_setparam: BY_FIRST_ARGUMENT,
  sched_setattr: BY_FIRST_ARGUMENT,
  migrate_pages: BY_FIRST_ARGUMENT,
  move_pages: BY_FIRST_ARGUMENT,
  setpriority: priority(PRIO_PROCESS),
  ioprio_set: priority(IOPRIO_WHO_PROCESS),
  process_vm_readv: INTO_MEMORY,
  process_vm_writev: INTO_MEMORY,
  pidfd_getfd: BY_DESCRIPTOR,
  process_madvise: BY_DESCRIPTOR,
};
