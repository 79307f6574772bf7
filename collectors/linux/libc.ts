import koffi from "koffi";
import { syscallNumber } from "./architecture";
import { cString } from "./byte-strings";
import { errnoName } from "./constants";
import { SYSCALL_NUMBERS, type SyscallName } from "./syscall-numbers";

/** The C library that Node itself runs on, be it glibc or musl. */
export const libc = koffi.load(null);

export type Argument = number | bigint | Buffer | null;

const rawSyscall = libc.func("syscall", "long", ["long", ...Array<string>(6).fill("void *")]);
const NUMBERS = Object.fromEntries(
  Object.keys(SYSCALL_NUMBERS).map((name) => [name, syscallNumber(name as SyscallName) ?? -1]),
) as Record<SyscallName, number>;

/** Makes a system call on this thread. As in the kernel, a negative result is minus the errno. */
export function syscall(
  name: SyscallName,
  a: Argument = null,
  b: Argument = null,
  c: Argument = null,
  d: Argument = null,
  e: Argument = null,
  f: Argument = null,
): number {
  const result = rawSyscall(NUMBERS[name], a, b, c, d, e, f) as number;
  return result === -1 ? -koffi.errno() : result;
}

const shortCall = libc.func("syscall", "long", Array<string>(4).fill("long"));
const longCall = libc.func("syscall", "long", Array<string>(7).fill("long"));

/** Like `syscall`, but quicker, for the calls that are made for each of the job's. Pointers are given as numbers. */
export function boundCall(
  name: SyscallName,
): (a: number, b: number, c: number, d?: number, e?: number, f?: number) => number {
  const number = NUMBERS[name];
  return (a, b, c, d, e = 0, f = 0) => {
    const result = (
      d === undefined ? shortCall(number, a, b, c) : longCall(number, a, b, c, d, e, f)
    ) as number;
    return result === -1 ? -koffi.errno() : result;
  };
}

/** A system call that has no good reason to fail. */
export function must(name: SyscallName, ...args: Argument[]): number {
  const result = syscall(name, ...args);
  if (result < 0) throw new Error(`${name} failed with ${errnoName(-result)}`);
  return result;
}

/** The caller keeps the buffer alive for as long as the address is in use. */
export function addressOf(buffer: Buffer): bigint {
  return koffi.address(buffer);
}

/** A struct, or array, of 64-bit fields. */
export function words(...values: (number | bigint)[]): Buffer {
  const buffer = Buffer.alloc(values.length * 8);
  values.forEach((value, index) => buffer.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), index * 8));
  return buffer;
}

/** Bytes for a call. Each word that `pointers` names holds an offset, which becomes an address within the bytes. */
export type Block = Buffer | { bytes: Buffer; pointers: number[] };

/** A block as it must be at `address`, which by default is where it lies in this process. */
export function bytesOf(block: Block, address?: number): Buffer {
  if (!("bytes" in block)) return block;
  const bytes = Buffer.alloc(block.bytes.length, block.bytes);
  const base = address === undefined ? addressOf(bytes) : BigInt(address);
  for (const at of block.pointers) bytes.writeBigUInt64LE(base + bytes.readBigUInt64LE(at), at);
  return bytes;
}

/** A NULL-terminated `char *[]`, followed by its strings. */
export function stringArray(strings: readonly string[]): Block {
  const encoded = strings.map(cString);
  const list = Buffer.alloc((encoded.length + 1) * 8);
  let offset = list.length;
  for (const [index, { length }] of encoded.entries()) {
    list.writeUInt32LE(offset, index * 8);
    offset += length;
  }
  return { bytes: Buffer.concat([list, ...encoded]), pointers: encoded.map((_, index) => index * 8) };
}
