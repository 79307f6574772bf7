import { __WALL, __WNOTHREAD, ERRNO, SIGNAL, WNOHANG } from "./constants";
import { addressOf, boundCall } from "./libc";

/** How PTRACE_O_TRACESYSGOOD marks a stop at the entry or return of a system call. */
const SYSCALL_STOP = SIGNAL.SIGTRAP | 0x80;
const RUSAGE = { size: 144, userTime: 0, systemTime: 16, peakKilobytes: 32, blocksIn: 88, blocksOut: 96 };
const BLOCK_SIZE = 512;

const wait4 = boundCall("wait4");

export interface Ending {
  exitCode?: number;
  signal?: number;
}

/** A process's use of resources, with that of the children it has waited for. */
export interface Usage {
  cpuSeconds: number;
  peakRssBytes: number;
  readBytes: number;
  writeBytes: number;
}

export interface Stop {
  /** A `PTRACE_EVENT_` constant, or 0 for a signal or a call's entry or return. */
  event: number;
  signal: number;
  isSyscall: boolean;
}

/** From a status as `wait` gives it. */
export function endingOf(status: number): Ending {
  const signal = status & 0x7f;
  return signal === 0 ? { exitCode: (status >> 8) & 0xff } : { signal };
}

/** Waits for this thread's children and tracees. Its getters describe the latest change. */
export class Waiter {
  private readonly statusBuffer = Buffer.alloc(4);
  private readonly usageBuffer = Buffer.alloc(RUSAGE.size);
  private readonly statusAt = Number(addressOf(this.statusBuffer));
  private readonly usageAt = Number(addressOf(this.usageBuffer));
  private status = 0;

  /** The thread whose state changed, 0 if none has, or minus the errno. */
  next(): number {
    return this.wait(-1, WNOHANG);
  }

  /** Blocks until this tracee stops. False when it ends instead. */
  nextStopOf(tid: number): boolean {
    let changed;
    do changed = this.wait(tid, 0);
    while (changed === -ERRNO.EINTR);
    return changed > 0 && !this.hasEnded;
  }

  get hasEnded(): boolean {
    return (this.status & 0x7f) !== 0x7f;
  }

  get ending(): Ending {
    return endingOf(this.status);
  }

  get usage(): Usage {
    const field = (offset: number): number => Number(this.usageBuffer.readBigInt64LE(offset));
    const seconds = (offset: number): number => field(offset) + field(offset + 8) / 1e6;
    return {
      cpuSeconds: seconds(RUSAGE.userTime) + seconds(RUSAGE.systemTime),
      peakRssBytes: field(RUSAGE.peakKilobytes) * 1024,
      readBytes: field(RUSAGE.blocksIn) * BLOCK_SIZE,
      writeBytes: field(RUSAGE.blocksOut) * BLOCK_SIZE,
    };
  }

  get stop(): Stop {
    const signal = (this.status >> 8) & 0xff;
    return { event: this.status >>> 16, signal, isSyscall: signal === SYSCALL_STOP };
  }

  private wait(tid: number, flags: number): number {
    const changed = wait4(tid, this.statusAt, __WALL | __WNOTHREAD | flags, this.usageAt);
    this.status = this.statusBuffer.readInt32LE(0);
    return changed;
  }
}
