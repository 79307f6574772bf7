import { errnoName } from "./constants";
import { addressOf, bytesOf, syscall, type Block } from "./libc";
import type { SyscallName } from "./syscall-numbers";

/** Makes system calls in some thread. A negative result is minus the errno. */
export abstract class Caller {
  abstract readonly tid: number;

  abstract call(name: SyscallName, ...args: number[]): number;

  /** Puts a block in that thread's memory, for as long as it runs its present program. Gives the address. */
  abstract place(block: Block): number;

  /** A call that has no good reason to fail. */
  must(name: SyscallName, ...args: number[]): number {
    const result = this.call(name, ...args);
    if (result < 0) throw new Error(`${name} failed with ${errnoName(-result)}`);
    return result;
  }
}

/** Makes the calls in this thread. */
export class LocalCaller extends Caller {
  readonly tid = syscall("gettid");
  private readonly placed: Buffer[] = [];

  call(name: SyscallName, ...args: number[]): number {
    return syscall(name, ...args);
  }

  place(block: Block): number {
    const bytes = bytesOf(block);
    this.placed.push(bytes);
    return Number(addressOf(bytes));
  }
}
