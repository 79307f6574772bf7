import { readFileSync } from "node:fs";
import { ARCH, syscallNumber } from "./architecture";
import { Caller } from "./caller";
import { SIGNAL } from "./constants";
import { bytesOf, type Block } from "./libc";
import { writeByWords } from "./memory-file";
import { NO_SYSCALL, Registers } from "./registers";
import type { SyscallName } from "./syscall-numbers";
import { pointerIn } from "./system-call";
import type { Tracee } from "./tracee";
import { Waiter, type Ending } from "./wait";

const AT_ENTRY = 9;
const PROT_READ_WRITE = 3;
const MAP_PRIVATE_ANONYMOUS = 0x22;
const SMALLEST_MAPPING = 1 << 16;

/** The thread has been waited for, so no later wait will report its end. */
export class TraceeEnded extends Error {
  constructor(readonly ending: Ending) {
    super("the launcher was ended");
  }
}

/** No thread runs a program's first instructions twice, so they can be overwritten. */
function entryPointOf(tid: number): number {
  const pairs = readFileSync(`/proc/${tid}/auxv`);
  for (let at = 0; at < pairs.length; at += 16)
    if (pointerIn(pairs, at) === AT_ENTRY) return pointerIn(pairs, at + 8);
  throw new Error("the launcher has no entry point");
}

/** Has a thread that is in a ptrace stop make calls. That ruins its program, so the last call must be an exec. */
export class Injector extends Caller {
  readonly tid: number;
  private readonly waiter = new Waiter();
  private readonly code: number;
  private free = { at: 0, length: 0 };

  constructor(private readonly tracee: Tracee) {
    super();
    this.tid = tracee.tid;
    const { call, trap } = ARCH.instructions;
    this.code = entryPointOf(tracee.tid);
    if (writeByWords(tracee.tid, Buffer.from([...call, ...trap]), this.code) < 0)
      throw new Error("the launcher's memory cannot be written");
    // The thread may be in a call of its own, whose return would overwrite a register. So it first runs the trap alone.
    this.registers()
      .set(ARCH.instructionRegister, this.code + call.length)
      .save(NO_SYSCALL);
    this.runToTrap();
  }

  /** Of the latest call, once the thread has stopped at the trap after it. */
  get result(): number {
    return this.registers().result;
  }

  /** Sets a call up, which the thread makes when it is resumed. */
  prepare(name: SyscallName, ...args: number[]): void {
    const registers = this.registers()
      .set(ARCH.instructionRegister, this.code)
      .set(ARCH.requestRegister, syscallNumber(name) ?? NO_SYSCALL);
    ARCH.callRegisters.slice(1).forEach((register, index) => registers.set(register, args[index] ?? 0));
    registers.save();
  }

  call(name: SyscallName, ...args: number[]): number {
    this.prepare(name, ...args);
    this.runToTrap();
    return this.result;
  }

  place(block: Block): number {
    const length = Math.ceil(("bytes" in block ? block.bytes : block).length / 8) * 8;
    if (length > this.free.length) {
      const size = Math.max(length, SMALLEST_MAPPING);
      this.free = {
        at: this.must("mmap", 0, size, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0),
        length: size,
      };
    }
    const { at } = this.free;
    this.free = { at: at + length, length: this.free.length - length };
    if (!this.tracee.writeBytes(at, bytesOf(block, at)))
      throw new Error("the launcher's memory cannot be written");
    return at;
  }

  private registers(): Registers {
    const registers = Registers.of(this.tid);
    if (!registers) throw new Error("the launcher was ended");
    return registers;
  }

  /** A signal that arrives meanwhile, such as that of Ctrl-C, has its usual effect. */
  private runToTrap(): void {
    for (let signal = 0; ;) {
      this.tracee.resume(signal);
      if (!this.waiter.nextStopOf(this.tid)) throw new TraceeEnded(this.waiter.ending);
      const stop = this.waiter.stop;
      if (stop.event === 0 && stop.signal === SIGNAL.SIGTRAP) return;
      signal = stop.event === 0 ? stop.signal : 0;
    }
  }
}
