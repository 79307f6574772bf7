import { F_SETFL, F_SETOWN, F_SETSIG, O_ASYNC, SIGNAL } from "./constants";
import { close } from "./files";
import { must, syscall } from "./libc";
import { makePipe } from "./spawn";

/**
 * A hold on a process that is neither a child nor a tracee. It cannot pass to a later process with the same id,
 * and the kernel kills the process when this one ends, however that happens.
 */
export class Lifeline {
  private readonly handle: number;
  private readonly ends: number[];

  constructor(pid: number) {
    this.handle = must("pidfd_open", pid, 0);
    // When one end of a pipe is closed, the kernel signals the owner of the other. Either may be closed first.
    this.ends = Object.values(makePipe());
    for (const end of this.ends) {
      syscall("fcntl", end, F_SETOWN, pid);
      must("fcntl", end, F_SETSIG, SIGNAL.SIGKILL);
      must("fcntl", end, F_SETFL, O_ASYNC);
    }
  }

  /** True until its parent has waited for it. */
  get holdsItsId(): boolean {
    return this.signal(0);
  }

  signal(signal: number): boolean {
    return syscall("pidfd_send_signal", this.handle, signal, null, 0) === 0;
  }

  /** Kills the process, unless it has ended. */
  cut(): void {
    [this.handle, ...this.ends].forEach(close);
  }
}
