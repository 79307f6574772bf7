import { ERRNO, PR_SET_CHILD_SUBREAPER, WNOHANG } from "./constants";
import { syscall } from "./libc";

/**
 * Signals through a handle, which stays tied to one process. `isTheOne` is asked once the handle is held.
 * False where the kernel, or a filter around the collector, offers no handles.
 */
export function signalByHandle(pid: number, signal: number, isTheOne: () => boolean): boolean {
  const handle = syscall("pidfd_open", pid, 0);
  if (handle < 0) return handle === -ERRNO.ESRCH;
  const result = isTheOne() ? syscall("pidfd_send_signal", handle, signal, null, 0) : 0;
  syscall("close", handle);
  return result === 0 || result === -ERRNO.ESRCH;
}

/** Makes this process the parent of its descendants' orphans. */
export function adoptOrphans(): boolean {
  return syscall("prctl", PR_SET_CHILD_SUBREAPER, 1) === 0;
}

/** For an adopted child, which Node knows nothing of. */
export function reap(pid: number): void {
  syscall("wait4", pid, null, WNOHANG, null);
}
