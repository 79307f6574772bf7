import { __WALL, ERRNO, errnoName, SIGNAL } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { landlockAbi } from "@/collectors/linux/landlock";
import { syscall } from "@/collectors/linux/libc";
import { borrowDescriptor } from "@/collectors/linux/socket";
import { makePipe, spawn } from "@/collectors/linux/spawn";
import { Tracee } from "@/collectors/linux/tracee";
import type { Machine } from "./level";

/** Tests ptrace and pidfd_getfd on a short-lived child, because a container can block calls that the kernel has. */
export function probeKernel(node = [process.execPath]): Machine {
  const idle = makePipe();
  // With its input held open, Node waits for a script.
  const pid = spawn(node, [], [idle.reader]);
  const child = new Tracee(pid);
  // Seize first, which waits for the exec. Until then the child may be non-dumpable, like this process.
  const seized = child.seize("alone");
  const borrowed = borrowDescriptor(pid, pid, 0);
  syscall("kill", pid, SIGNAL.SIGKILL);
  for (let waited = 0; waited !== -ERRNO.ECHILD;) {
    waited = syscall("wait4", pid, null, __WALL, null);
    if (waited > 0) child.resume();
  }
  for (const descriptor of [idle.reader, idle.writer, borrowed]) if (descriptor >= 0) close(descriptor);

  const abi = landlockAbi();
  return {
    landlockAbi: Math.max(abi, 0),
    noLandlock: abi < 0 ? `the kernel offers no Landlock (${errnoName(-abi)})` : undefined,
    noTracing: seized < 0 ? `ptrace is refused here (${errnoName(-seized)})` : undefined,
    noBorrowing: borrowed < 0 ? `pidfd_getfd is refused here (${errnoName(-borrowed)})` : undefined,
  };
}
