import { ARCH } from "./architecture";
import { ERRNO, PTRACE_SEIZE, SIGNAL } from "./constants";
import { syscall } from "./libc";
import { NO_SYSCALL, Registers } from "./registers";
import { ThreadMemory } from "./thread-memory";

const PTRACE_CONT = 7;
const PTRACE_DETACH = 17;
const PTRACE_SYSCALL = 24;
const PTRACE_SETOPTIONS = 0x4200;
const PTRACE_GETEVENTMSG = 0x4201;
const PTRACE_INTERRUPT = 0x4207;
const PTRACE_LISTEN = 0x4208;
const PTRACE_GET_SYSCALL_INFO = 0x420e;

const PTRACE_O_TRACESYSGOOD = 0x1;
const PTRACE_O_TRACEFORK = 0x2;
const PTRACE_O_TRACEVFORK = 0x4;
const PTRACE_O_TRACECLONE = 0x8;
const PTRACE_O_TRACEEXEC = 0x10;
const PTRACE_O_TRACEEXIT = 0x40;
const PTRACE_O_TRACESECCOMP = 0x80;
const PTRACE_O_EXITKILL = 0x100000;
const ALONE = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
const WITH_OFFSPRING = ALONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;

const SYSCALL_INFO = { size: 88, op: 0, arch: 4, number: 24, result: 24, arguments: 32 } as const;
const PTRACE_SYSCALL_INFO_EXIT = 2;

const info = Buffer.from(new ArrayBuffer(SYSCALL_INFO.size));
const infoWords = new Int32Array(info.buffer);
const message = Buffer.alloc(8);

/** gVisor lacks PTRACE_GET_SYSCALL_INFO. This is cleared when the request first fails. */
let hasCallInfo = true;

/** One traced thread. */
export class Tracee extends ThreadMemory {
  /** What its call returns, if `loadCall` last found it leaving one. */
  callResult: number | undefined;
  /** Only without `PTRACE_GET_SYSCALL_INFO`: whether its next stop in a call is the return. */
  private isInCall = false;

  /**
   * Zero, or minus the errno. Whoever traces offspring must wait for all of them:
   * a process is not reaped while one of its threads is in a ptrace stop.
   */
  seize(reach: "alone" | "with offspring"): number {
    return syscall("ptrace", PTRACE_SEIZE, this.tid, 0, reach === "alone" ? ALONE : WITH_OFFSPRING);
  }

  /** Whether it stops once more just before it exits. Its offspring inherit the setting. */
  setStopsAtExit(stops: boolean): void {
    syscall("ptrace", PTRACE_SETOPTIONS, this.tid, 0, WITH_OFFSPRING | (stops ? PTRACE_O_TRACEEXIT : 0));
  }

  resume(signal = 0): void {
    syscall("ptrace", PTRACE_CONT, this.tid, 0, signal);
  }

  /** Runs until a call is next entered or returns. */
  step(signal = 0): void {
    syscall("ptrace", PTRACE_SYSCALL, this.tid, 0, signal);
  }

  /** False when the thread has been killed meanwhile, and so is still traced. */
  detach(signal = 0): boolean {
    return syscall("ptrace", PTRACE_DETACH, this.tid, 0, signal) === 0;
  }

  /** Stops the thread as soon as possible. False when it is not traced from here. */
  interrupt(): boolean {
    return syscall("ptrace", PTRACE_INTERRUPT, this.tid) === 0;
  }

  /** Leaves it stopped, as job control asked, until SIGCONT. */
  stayStopped(): void {
    syscall("ptrace", PTRACE_LISTEN, this.tid);
  }

  /** The new thread's id at a fork; the former thread id at an exec. */
  eventMessage(): number {
    return syscall("ptrace", PTRACE_GETEVENTMSG, this.tid, 0, message) < 0 ? 0 : message.readUInt32LE(0);
  }

  /** Reads the call that it is stopped in. False when the thread has been killed meanwhile. */
  loadCall(stoppedBy: "filter" | "step"): boolean {
    const size = hasCallInfo
      ? syscall("ptrace", PTRACE_GET_SYSCALL_INFO, this.tid, info.length, info)
      : -ERRNO.EIO;
    if (size === -ERRNO.EIO) return this.loadCallFromRegisters(stoppedBy);
    if (size <= SYSCALL_INFO.number) return false;
    const isReturning = info[SYSCALL_INFO.op] === PTRACE_SYSCALL_INFO_EXIT;
    this.callResult = isReturning ? Number(info.readBigInt64LE(SYSCALL_INFO.result)) : undefined;
    if (isReturning) return true;
    const [number, arch] = [info.readInt32LE(SYSCALL_INFO.number), info.readInt32LE(SYSCALL_INFO.arch)];
    this.load(number, arch, infoWords, SYSCALL_INFO.arguments / 4);
    return true;
  }

  /** Skips the call that the filter has stopped, which then returns `result`. */
  answerCall(result: number): void {
    this.isInCall = true;
    const isSkipped = Registers.of(this.tid)?.set(ARCH.resultRegister, result).save(NO_SYSCALL);
    // A 32-bit program's call cannot be skipped from here, and must not happen.
    if (!isSkipped) syscall("tkill", this.tid, SIGNAL.SIGKILL);
  }

  /** At the return of a skipped call: makes it look like that call, interrupted by a signal. */
  interruptCall(callNumber: number): void {
    Registers.of(this.tid)?.set(ARCH.resultRegister, -ERRNO.ERESTARTSYS).save(callNumber);
    // Sends it through signal delivery, where calls are restarted, even if another thread took the signal.
    this.interrupt();
  }

  stackPointer(): number | undefined {
    return Registers.of(this.tid)?.stackPointer;
  }

  setStackPointer(address: number): boolean {
    return Registers.of(this.tid)?.set(ARCH.stackRegister, address).save() ?? false;
  }

  setArgument(index: number, value: bigint): void {
    const register = ARCH.callRegisters[index + 1];
    if (register !== undefined) Registers.of(this.tid)?.set(register, value).save();
  }

  /** In gVisor a call stops for the filter, then at its entry unless it was skipped, then at its return. */
  private loadCallFromRegisters(stoppedBy: "filter" | "step"): boolean {
    hasCallInfo = false;
    const registers = Registers.of(this.tid);
    if (!registers) return false;
    const isReturning = stoppedBy === "step" && this.isInCall;
    this.isInCall = stoppedBy === "step" && !isReturning;
    this.callResult = isReturning ? registers.result : undefined;
    if (!isReturning) registers.copyCallTo(this);
    return true;
  }
}
