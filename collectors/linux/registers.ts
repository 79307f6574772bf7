import { ARCH } from "./architecture";
import { ERRNO } from "./constants";
import { addressOf, syscall, words } from "./libc";
import { pointerIn, type SystemCall } from "./system-call";

const PTRACE_GETREGSET = 0x4204;
const PTRACE_SETREGSET = 0x4205;
const NT_PRSTATUS = 1;
const NT_ARM_SYSTEM_CALL = 0x404;
const WORD = 8;
/** arm64 ignores the top byte of an address. */
const IGNORED_BIT = 1n << 56n;
export const NO_SYSCALL = -1;

const bytes = Buffer.alloc(512);
const address = addressOf(bytes);
const range = words(address, 0);
const argumentBytes = Buffer.from(new ArrayBuffer(6 * WORD));
const argumentWords = new Int32Array(argumentBytes.buffer);

/** The general registers of a thread in a ptrace stop. They are valid until those of any thread are read again. */
export class Registers {
  private constructor(private readonly tid: number) {}

  /** Undefined when the thread has been killed meanwhile, and for a 32-bit program, which has another layout. */
  static of(tid: number): Registers | undefined {
    range.writeUInt32LE(bytes.length, WORD);
    if (syscall("ptrace", PTRACE_GETREGSET, tid, NT_PRSTATUS, range) < 0) return undefined;
    return range.readUInt32LE(WORD) > ARCH.stackRegister * WORD ? new Registers(tid) : undefined;
  }

  get result(): number {
    return Number(bytes.readBigInt64LE(ARCH.resultRegister * WORD));
  }

  get stackPointer(): number {
    return pointerIn(bytes, ARCH.stackRegister * WORD);
  }

  /** At a stop for a signal: whether that has interrupted a call, which a handler would make fail with EINTR. */
  isInterrupted(read: (address: number, length: number) => Buffer | undefined): boolean {
    if (!ARCH.rewindsBeforeStop) return this.result === -ERRNO.ERESTARTSYS;
    const { call } = ARCH.instructions;
    const next = this.nextInstruction;
    return next < IGNORED_BIT && (read(Number(next), call.length)?.equals(Buffer.from(call)) ?? false);
  }

  /** Makes an interrupted call start again after the signal, whatever its handler. */
  restartCall(): void {
    // The kernel fails a call that it has wound back only if the thread is still at that very address.
    if (ARCH.rewindsBeforeStop) this.set(ARCH.instructionRegister, this.nextInstruction | IGNORED_BIT).save();
    else this.set(ARCH.resultRegister, -ERRNO.ERESTARTNOINTR).save();
  }

  private get nextInstruction(): bigint {
    return bytes.readBigUInt64LE(ARCH.instructionRegister * WORD);
  }

  copyCallTo(call: SystemCall): void {
    const [number = 0, ...others] = ARCH.callRegisters.map((register) => register * WORD);
    others.forEach((at, index) => bytes.copy(argumentBytes, index * WORD, at, at + WORD));
    call.load(bytes.readInt32LE(number), ARCH.auditArch, argumentWords, 0);
  }

  set(register: number, value: number | bigint): this {
    bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), register * WORD);
    return this;
  }

  /** `callNumber` changes which call the kernel takes the thread to be in. */
  save(callNumber?: number): boolean {
    if (callNumber !== undefined && ARCH.numberRegister !== undefined)
      this.set(ARCH.numberRegister, callNumber);
    if (syscall("ptrace", PTRACE_SETREGSET, this.tid, NT_PRSTATUS, range) < 0) return false;
    if (callNumber === undefined || ARCH.numberRegister !== undefined) return true;
    bytes.writeInt32LE(callNumber);
    return syscall("ptrace", PTRACE_SETREGSET, this.tid, NT_ARM_SYSTEM_CALL, words(address, 4)) === 0;
  }
}
