import { cString } from "@/collectors/linux/byte-strings";
import { AT_FDCWD, ERRNO, O_ACCMODE, O_CLOEXEC, O_NOFOLLOW } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { PROCESS_MEMORY } from "@/lib/policy/engine/file-rules";
import type { Call } from "../call";
import { answer, fail, handOver, PROCEED, type Reply } from "../reply";
import type { Target } from "./arguments";

/** Whether this is `/proc/PID/mem` of one of the job's processes. */
export function isOwnMemory({ gate }: Call, { path, viaDescriptor }: Target): boolean {
  const owner = path.endsWith("/mem") && !viaDescriptor ? PROCESS_MEMORY.exec(path)?.[1] : undefined;
  if (owner === undefined || owner === "self") return owner !== undefined;
  // The only other process in the job's namespace is the first, which belongs to the sandbox.
  return gate.confinement.namespaces ? owner !== "1" : gate.table.threadOfJob(Number(owner)) !== undefined;
}

/** Landlock cannot grant the files of processes that do not exist yet, so the gate opens this one for the job. */
export function openOwnMemory(call: Call, target: Target, flags: number): Reply {
  if (!call.gate.files.mayWrite(call, target, "write", {}, { isOwn: true })) return fail(ERRNO.EACCES);
  if (!call.gate.opensFiles) return PROCEED;
  // The job's own route may start at a descriptor, which another thread could swap.
  const direct = call.gate.paths.resolve(call.thread, AT_FDCWD, target.path, "no-follow");
  if (typeof direct === "number") return answer(direct);
  const opened = syscall(
    "openat",
    AT_FDCWD,
    cString(direct.handle),
    (flags & O_ACCMODE) | O_NOFOLLOW | O_CLOEXEC,
  );
  if (opened < 0) return answer(opened);
  // Asked again, because the process could have ended and left its id to another.
  if (isOwnMemory(call, target)) return handOver(opened, flags);
  close(opened);
  return fail(ERRNO.ESRCH);
}
