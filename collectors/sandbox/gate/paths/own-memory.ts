import { cString } from "@/collectors/linux/byte-strings";
import { AT_FDCWD, ERRNO, O_ACCMODE, O_CLOEXEC } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { PROCESS_MEMORY } from "@/lib/policy/engine/file-rules";
import type { Call } from "../call";
import type { Thread } from "../job-thread";
import { answer, fail, handOver, PROCEED, type Reply } from "../reply";
import type { Target } from "./arguments";

/** The thread of the job whose `/proc/PID/mem` this is, if it is one. */
export function ownerOfMemory({ gate, thread }: Call, { path, viaDescriptor }: Target): Thread | undefined {
  const owner = path.endsWith("/mem") && !viaDescriptor ? PROCESS_MEMORY.exec(path)?.[1] : undefined;
  if (owner === undefined) return undefined;
  return owner === "self" ? thread : gate.debuggees.threadNamed(Number(owner));
}

/** Landlock cannot grant the files of processes that do not exist yet, so the gate opens this one for the job. */
export function openOwnMemory(call: Call, target: Target, { tid }: Thread, flags: number): Reply {
  const { gate } = call;
  if (!gate.files.mayWrite(call, target, "write", {}, { isOwn: true })) return fail(ERRNO.EACCES);
  if (!gate.opensFiles) return PROCEED;
  const opened = syscall("openat", AT_FDCWD, cString(`/proc/${tid}/mem`), (flags & O_ACCMODE) | O_CLOEXEC);
  if (opened < 0) return answer(opened);
  // The thread could have ended, and left its id to another program.
  if (gate.table.holds(tid)) return handOver(opened, flags);
  close(opened);
  return fail(ERRNO.ESRCH);
}
