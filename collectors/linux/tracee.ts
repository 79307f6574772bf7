import { ARCH } from "./architecture";
import { decodeBytes } from "./byte-strings";
import { ERRNO, PAGE_SIZE, PATH_MAX } from "./constants";
import { addressOf, syscall, words } from "./libc";
import { readByFile, writeByWords } from "./memory-file";
import { __X32_SYSCALL_BIT } from "./seccomp";

const PTRACE_CONT = 7;
const PTRACE_SYSCALL = 24;
const PTRACE_GETEVENTMSG = 0x4201;
const PTRACE_GETREGSET = 0x4204;
const PTRACE_SETREGSET = 0x4205;
const PTRACE_SEIZE = 0x4206;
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
const SEIZE_OPTIONS =
  PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
const FOLLOW_OFFSPRING = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;

const NT_PRSTATUS = 1;
const NT_ARM_SYSTEM_CALL = 0x404;
const SYSCALL_INFO = { size: 88, op: 0, arch: 4, number: 24, result: 24, arguments: 32 } as const;
const PTRACE_SYSCALL_INFO_ENTRY = 1;
const PTRACE_SYSCALL_INFO_EXIT = 2;
const PTRACE_SYSCALL_INFO_SECCOMP = 3;
const NO_SYSCALL = -1;
/** Most paths fit, and copying less is quicker. */
const FIRST_READ = 256;
const HALF = 2 ** 32;

// One thread is examined at a time, so all share these.
const info = Buffer.alloc(SYSCALL_INFO.size);
const infoWords = new Uint32Array(info.buffer, info.byteOffset, SYSCALL_INFO.size / 4);
const text = Buffer.alloc(PATH_MAX);
const textAddress = Number(addressOf(text));
const localRange = Buffer.alloc(16);
const remoteRange = Buffer.alloc(16);

// gVisor lacks PTRACE_GET_SYSCALL_INFO and process_vm_readv. Each flag is cleared when its call first fails.
let hasCallInfo = true;
let hasMemoryCalls = true;

function setRange(range: Buffer, address: number, length: number): void {
  range.writeUInt32LE(address % HALF, 0);
  range.writeUInt32LE(Math.floor(address / HALF), 4);
  range.writeUInt32LE(length, 8);
}

/** A pointer as a number. One too large to hold exactly becomes an address that cannot be read. */
function toPointer(low: number, high: number): number {
  const address = ((high & ARCH.pointerHighMask) >>> 0) * HALF + low;
  return Number.isSafeInteger(address) ? address : Number.MAX_SAFE_INTEGER;
}

export function pointerIn(struct: Buffer, offset: number): number {
  return toPointer(struct.readUInt32LE(offset), struct.readUInt32LE(offset + 4));
}

/** One traced thread. The getters describe the call that `loadCall` last found it stopped in. */
export class Tracee {
  /** Only without `PTRACE_GET_SYSCALL_INFO`: whether its next stop in a call is the return. */
  private isInCall = false;

  constructor(readonly tid: number) {}

  /**
   * Zero, or minus the errno. Whoever traces offspring must wait for all of them:
   * a process is not reaped while one of its threads is in a ptrace stop.
   */
  seize(reach: "alone" | "with offspring"): number {
    const options = SEIZE_OPTIONS | (reach === "alone" ? 0 : FOLLOW_OFFSPRING);
    return syscall("ptrace", PTRACE_SEIZE, this.tid, 0, options);
  }

  resume(signal = 0): void {
    syscall("ptrace", PTRACE_CONT, this.tid, 0, signal);
  }

  /** Runs until a call is next entered or returns. */
  step(signal = 0): void {
    syscall("ptrace", PTRACE_SYSCALL, this.tid, 0, signal);
  }

  /** Stops the thread as soon as possible. */
  interrupt(): void {
    syscall("ptrace", PTRACE_INTERRUPT, this.tid);
  }

  /** Leaves it stopped, as job control asked, until SIGCONT. */
  stayStopped(): void {
    syscall("ptrace", PTRACE_LISTEN, this.tid);
  }

  /** The new thread's id at a fork; the former thread id at an exec. */
  eventMessage(): number {
    const message = Buffer.alloc(8);
    syscall("ptrace", PTRACE_GETEVENTMSG, this.tid, 0, message);
    return message.readUInt32LE(0);
  }

  /** False when the thread has been killed meanwhile. */
  loadCall(stoppedBy: "filter" | "step"): boolean {
    if (hasCallInfo) {
      const size = syscall("ptrace", PTRACE_GET_SYSCALL_INFO, this.tid, info.length, info);
      if (size !== -ERRNO.EIO) return size > 0;
      hasCallInfo = false;
    }
    return this.loadCallFromRegisters(stoppedBy);
  }

  get isNativeCall(): boolean {
    return infoWords[SYSCALL_INFO.arch / 4] === ARCH.auditArch && (this.callNumber & __X32_SYSCALL_BIT) === 0;
  }

  get isReturning(): boolean {
    return info[SYSCALL_INFO.op] === PTRACE_SYSCALL_INFO_EXIT;
  }

  get isFiltered(): boolean {
    return info[SYSCALL_INFO.op] === PTRACE_SYSCALL_INFO_SECCOMP;
  }

  get callNumber(): number {
    return infoWords[SYSCALL_INFO.number / 4] ?? NO_SYSCALL;
  }

  get callResult(): number {
    return Number(info.readBigInt64LE(SYSCALL_INFO.result));
  }

  int(index: number): number {
    return (infoWords[SYSCALL_INFO.arguments / 4 + index * 2] ?? 0) | 0;
  }

  long(index: number): bigint {
    return info.readBigInt64LE(SYSCALL_INFO.arguments + index * 8);
  }

  /** An argument that is a pointer or a `size_t`. */
  pointer(index: number): number {
    const at = SYSCALL_INFO.arguments / 4 + index * 2;
    return toPointer(infoWords[at] ?? 0, infoWords[at + 1] ?? 0);
  }

  /** Skips the call, which then returns `result`. */
  answerCall(result: number): void {
    this.isInCall = true;
    this.setCall(NO_SYSCALL, result);
  }

  /** Replaces the system call that the thread is stopped in with another. */
  replaceCall(callNumber: number): void {
    this.setCall(callNumber, -ERRNO.ENOSYS);
  }

  /** If a signal interrupted the call `replaced`, restarts it as `original`. arm64 does this by itself. */
  restartCall(replaced: number, original: number): void {
    const registers = this.readRegisters();
    if (!registers || ARCH.numberRegister === undefined) return;
    const valueOf = (register: number): number => Number(registers.readBigInt64LE(register * 8));
    const result = valueOf(ARCH.resultRegister);
    if (result === -ERRNO.ERESTARTSYS && valueOf(ARCH.numberRegister) === replaced)
      this.setCall(original, -ERRNO.ERESTARTNOINTR);
    // The kernel has wound the call back already, and left its number where the next one is taken from.
    else if (result === replaced) this.setRegister(ARCH.resultRegister, BigInt(original));
  }

  /** At the return of a skipped call: makes it look like that call, interrupted by a signal. */
  interruptCall(callNumber: number): void {
    this.setCall(callNumber, -ERRNO.ERESTARTSYS);
    // Sends it through signal delivery, where calls are restarted, even if another thread took the signal.
    this.interrupt();
  }

  /** A path or name, or minus the errno. */
  readString(address: number): string | number {
    for (let length = 0; length < PATH_MAX;) {
      const toPageEnd = PAGE_SIZE - ((address + length) % PAGE_SIZE);
      const wanted = Math.min(toPageEnd, length === 0 ? FIRST_READ : PATH_MAX - length);
      const got = this.transfer("process_vm_readv", text, length, address + length, wanted);
      if (got <= 0) return got || -ERRNO.EFAULT;
      const end = text.indexOf(0, length);
      length += got;
      if (end >= 0 && end < length) return decodeBytes(text, 0, end);
    }
    return -ERRNO.ENAMETOOLONG;
  }

  readBytes(address: number, length: number): Buffer | undefined {
    const bytes = Buffer.alloc(length);
    return this.readInto(bytes, address) ? bytes : undefined;
  }

  readInto(bytes: Buffer, address: number): boolean {
    return this.transferAll("process_vm_readv", bytes, address);
  }

  writeBytes(address: number, bytes: Buffer): boolean {
    return this.transferAll("process_vm_writev", bytes, address);
  }

  /** Undefined for a 32-bit program, whose registers are laid out differently. */
  stackPointer(): number | undefined {
    const registers = this.readRegisters();
    const offset = ARCH.stackRegister * 8;
    return registers && registers.length > offset ? pointerIn(registers, offset) : undefined;
  }

  setStackPointer(address: number): boolean {
    return this.setRegister(ARCH.stackRegister, BigInt(address));
  }

  setArgument(index: number, value: bigint): boolean {
    const register = ARCH.callRegisters[index + 1];
    return register !== undefined && this.setRegister(register, BigInt.asUintN(64, value));
  }

  private setRegister(register: number, value: bigint): boolean {
    const registers = this.readRegisters();
    if (!registers) return false;
    registers.writeBigUInt64LE(value, register * 8);
    const range = words(addressOf(registers), registers.length);
    return syscall("ptrace", PTRACE_SETREGSET, this.tid, NT_PRSTATUS, range) === 0;
  }

  /** In gVisor a call stops for the filter, then at its entry unless it was skipped, then at its return. */
  private loadCallFromRegisters(stoppedBy: "filter" | "step"): boolean {
    const registers = this.readRegisters();
    if (!registers) return false;
    const op =
      stoppedBy === "filter"
        ? PTRACE_SYSCALL_INFO_SECCOMP
        : this.isInCall
          ? PTRACE_SYSCALL_INFO_EXIT
          : PTRACE_SYSCALL_INFO_ENTRY;
    this.isInCall = op === PTRACE_SYSCALL_INFO_ENTRY;
    info[SYSCALL_INFO.op] = op;
    info.writeUInt32LE(ARCH.auditArch, SYSCALL_INFO.arch);
    const wanted = op === PTRACE_SYSCALL_INFO_EXIT ? [ARCH.resultRegister] : ARCH.callRegisters;
    wanted.forEach((register, index) =>
      registers.copy(info, SYSCALL_INFO.number + index * 8, register * 8, register * 8 + 8),
    );
    return true;
  }

  private readRegisters(): Buffer | undefined {
    const registers = Buffer.alloc(512);
    const range = words(addressOf(registers), registers.length);
    if (syscall("ptrace", PTRACE_GETREGSET, this.tid, NT_PRSTATUS, range) < 0) return undefined;
    return registers.subarray(0, range.readUInt32LE(8));
  }

  private transferAll(
    call: "process_vm_readv" | "process_vm_writev",
    bytes: Buffer,
    address: number,
  ): boolean {
    if (bytes.length === 0) return true;
    return this.transfer(call, bytes, 0, address, bytes.length) === bytes.length;
  }

  private transfer(
    call: "process_vm_readv" | "process_vm_writev",
    local: Buffer,
    offset: number,
    remote: number,
    length: number,
  ): number {
    if (hasMemoryCalls) {
      setRange(localRange, (local === text ? textAddress : Number(addressOf(local))) + offset, length);
      setRange(remoteRange, remote, length);
      const copied = syscall(call, this.tid, localRange, 1, remoteRange, 1, 0);
      if (copied !== -ERRNO.ENOSYS) return copied;
      hasMemoryCalls = false;
    }
    const copy = call === "process_vm_readv" ? readByFile : writeByWords;
    return copy(this.tid, local.subarray(offset, offset + length), remote);
  }

  private setCall(callNumber: number, result: number): void {
    const registers = Buffer.alloc(512);
    const range = words(addressOf(registers), registers.length);
    if (syscall("ptrace", PTRACE_GETREGSET, this.tid, NT_PRSTATUS, range) < 0) return;
    registers.writeBigInt64LE(BigInt(result), ARCH.resultRegister * 8);
    if (ARCH.numberRegister !== undefined)
      registers.writeBigInt64LE(BigInt(callNumber), ARCH.numberRegister * 8);
    syscall("ptrace", PTRACE_SETREGSET, this.tid, NT_PRSTATUS, range);
    if (ARCH.numberRegister !== undefined) return;
    registers.writeInt32LE(callNumber);
    const numberRange = words(addressOf(registers), 4);
    syscall("ptrace", PTRACE_SETREGSET, this.tid, NT_ARM_SYSTEM_CALL, numberRange);
  }
}
