import { syscallNumber } from "@/collectors/linux/architecture";
import { ERRNO } from "@/collectors/linux/constants";
import { compileFilter, passesTest, type FilterRule } from "@/collectors/linux/seccomp";
import type { SyscallName } from "@/collectors/linux/syscall-numbers";
import type { SystemCall } from "@/collectors/linux/system-call";
import type { Guarded } from "../launcher/metadata-guard";
import { Call, type Trap, type Traps } from "./call";
import { ENTRY_TRAPS, LINK_TRAPS } from "./calls/entries";
import { EXEC_TRAPS } from "./calls/exec";
import { ABSENT_CALLS, FORBIDDEN_TRAPS } from "./calls/forbidden";
import { FORK_TRAPS } from "./calls/fork";
import { GVISOR_TRAPS } from "./calls/gvisor";
import { IPC_TRAPS } from "./calls/ipc";
import { METADATA_TRAPS, stillTrappedWhen } from "./calls/metadata";
import { OPEN_TRAPS } from "./calls/open";
import { OTHER_PROCESS_TRAPS } from "./calls/other-processes";
import { PTRACE_TRAPS } from "./calls/ptrace";
import { SENDING_TRAPS } from "./calls/sending";
import { SOCKET_TRAPS } from "./calls/sockets";
import { THREAD_STATE_TRAPS } from "./calls/thread-state";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import type { JobProcess } from "./processes";
import { fail, PROCEED, type Reply } from "./reply";

const grantable = (traps: Traps): Traps =>
  Object.fromEntries(Object.entries(traps).map(([name, trap]) => [name, { ...trap, isGrantable: true }]));

/** The filter and the handlers both come from this table, so they cannot disagree. */
const TRAPS = Object.entries({
  ...grantable({ ...OPEN_TRAPS, ...ENTRY_TRAPS, ...METADATA_TRAPS, ...EXEC_TRAPS }),
  ...LINK_TRAPS,
  ...FORK_TRAPS,
  ...SOCKET_TRAPS,
  ...SENDING_TRAPS,
  ...OTHER_PROCESS_TRAPS,
  ...PTRACE_TRAPS,
  ...THREAD_STATE_TRAPS,
  ...IPC_TRAPS,
  ...FORBIDDEN_TRAPS,
}) as [SyscallName, Trap][];

const UNDER_GVISOR = [...TRAPS, ...(Object.entries(GVISOR_TRAPS) as typeof TRAPS)];

const BY_NUMBER = new Map(UNDER_GVISOR.map(([name, trap]) => [syscallNumber(name), { name, trap }]));
const ABSENT: FilterRule[] = ABSENT_CALLS.map((name) => ({ name, action: ERRNO.ENOSYS }));

export function gateFilter(
  action: "notify" | "trace",
  { emulatedKernel, guarded = "nothing" }: { emulatedKernel?: boolean; guarded?: Guarded },
): Buffer {
  const narrowed = stillTrappedWhen(guarded);
  const rules = (emulatedKernel ? UNDER_GVISOR : TRAPS).map(([name, { when }]) => ({
    name,
    when: narrowed[name] ?? when,
    action,
  }));
  return compileFilter([...rules, ...ABSENT], action);
}

/** Whether the filter passes this call to the gate, on a real kernel. */
export function isTrapped(call: SystemCall): boolean {
  const found = BY_NUMBER.get(call.callNumber);
  return !!found && !(found.name in GVISOR_TRAPS) && (!found.trap.when || passesTest(found.trap.when, call));
}

/** For a job that cannot be traced: it refuses outright what the gate would have had to judge. */
export function denyOnlyFilter(): Buffer {
  const rules = TRAPS.flatMap(([name, { ungated }]): FilterRule[] =>
    ungated ? [{ name, when: ungated.when, action: ungated.errno }] : [],
  );
  return compileFilter([...rules, ...ABSENT], ERRNO.ENOSYS);
}

function handleOtherAbi(call: Call): Reply {
  const message = "The calls of 32-bit programs cannot be judged.";
  const reply = call.forbid("forbidden", { message, number: call.thread.callNumber }, ERRNO.ENOSYS);
  if (reply === PROCEED) call.gate.recorder.degrade({ id: "other_abi", message });
  return reply;
}

export function handleCall(gate: Gate, thread: Thread, process: JobProcess): Reply {
  if (!thread.isNativeCall) return handleOtherAbi(new Call(gate, "32-bit call", thread, process));
  const found = BY_NUMBER.get(thread.callNumber);
  // The job's own seccomp filter returned SECCOMP_RET_TRACE. Answer ENOSYS, as the kernel does with no tracer.
  if (!found || (found.name in GVISOR_TRAPS && !gate.confinement.emulatedKernel)) return fail(ERRNO.ENOSYS);
  thread.mayBlock = found.trap.mayBlock === true;
  const call = new Call(gate, found.name, thread, process);
  call.mayAsk = found.trap.isGrantable === true && gate.opensFiles;
  const reply = found.trap.handle(call);
  // What is judged later on this call's behalf, such as a staged write, cannot be held.
  call.mayAsk = false;
  return call.complete(reply);
}
