import { IOCTL, SIG_BLOCK, SIGNAL } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { syscall, words } from "@/collectors/linux/libc";
import { readStat } from "@/collectors/linux/proc/stat";
import { borrowDescriptor } from "@/collectors/linux/socket";
import type { Call } from "../call";
import { answer, PROCEED, type Reply } from "../reply";

/**
 * A job starts in the collector's process group, which has no id in the job's PID namespace: `getpgrp` returns 0.
 * gdb, for one, lends the terminal to its program and then takes it back by that id, so the gate does that for it.
 */
export function setForegroundGroup({ gate, thread, process: { pid } }: Call): Reply {
  if (!gate.confinement.namespaces || thread.readBytes(thread.pointer(2), 4)?.readInt32LE() !== 0)
    return PROCEED;
  const own = readStat(process.pid);
  if (!own) return PROCEED;
  // A job that runs in the background may not take the terminal from the user's shell.
  const holder = own.terminalForegroundGroup;
  if (holder !== own.processGroup && readStat(holder) && !gate.table.includes(holder)) return PROCEED;
  const terminal = borrowDescriptor(thread.tid, pid, thread.int(0));
  if (terminal < 0) return PROCEED;
  // The call would otherwise stop the collector, which is in the background at this moment.
  syscall("rt_sigprocmask", SIG_BLOCK, words(1 << (SIGNAL.SIGTTOU - 1)), null, 8);
  const result = syscall("ioctl", terminal, IOCTL.TIOCSPGRP, words(own.processGroup));
  close(terminal);
  return answer(result);
}
