import { ARCH } from "./architecture";

export const __X32_SYSCALL_BIT = 0x40000000;
const HALF = 2 ** 32;
const ARGUMENT_WORDS = 12;

/** A pointer as a number. One too large to hold exactly becomes an address that cannot be read. */
function toPointer(low: number, high: number): number {
  const address = ((high & ARCH.pointerHighMask) >>> 0) * HALF + (low >>> 0);
  return Number.isSafeInteger(address) ? address : Number.MAX_SAFE_INTEGER;
}

export function pointerIn(struct: Buffer, offset: number): number {
  return toPointer(struct.readUInt32LE(offset), struct.readUInt32LE(offset + 4));
}

/** The number and the arguments of a system call. One is filled again and again, to make no garbage. */
export class SystemCall {
  callNumber = -1;
  private isNativeArch = true;
  /** Each argument's low half, then its high half. */
  private readonly halves = new Int32Array(ARGUMENT_WORDS);

  /** The arguments are 64 bits each, and start at `source[start]`. */
  load(callNumber: number, arch: number, source: Int32Array, start: number): void {
    this.callNumber = callNumber;
    this.isNativeArch = arch >>> 0 === ARCH.auditArch;
    for (let index = 0; index < ARGUMENT_WORDS; index++) this.halves[index] = source[start + index] ?? 0;
  }

  copyCall(other: SystemCall): this {
    this.load(other.callNumber, other.isNativeArch ? ARCH.auditArch : 0, other.halves, 0);
    return this;
  }

  isSameCall(other: SystemCall): boolean {
    return this.callNumber === other.callNumber && this.halves.every((half, at) => half === other.halves[at]);
  }

  get isNativeCall(): boolean {
    return this.isNativeArch && (this.callNumber & __X32_SYSCALL_BIT) === 0;
  }

  int(index: number): number {
    return this.halves[index * 2] ?? 0;
  }

  long(index: number): bigint {
    return (BigInt(this.halves[index * 2 + 1] ?? 0) << 32n) | BigInt(this.int(index) >>> 0);
  }

  /** An argument that is a pointer or a `size_t`. */
  pointer(index: number): number {
    return toPointer(this.int(index), this.halves[index * 2 + 1] ?? 0);
  }
}
