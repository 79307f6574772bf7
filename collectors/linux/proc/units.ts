import { readFileSync } from "node:fs";
import { orUndefined } from "@/lib/node/system/errors";

export interface KernelUnits {
  pageBytes: number;
  ticksPerSecond: number;
}

const AT_PAGESZ = 6n;
const AT_CLKTCK = 17n;
const WORD_BYTES = 8;

let known: KernelUnits | undefined;

/** The units that /proc counts in. Pages are 16 or 64 KiB on some arm64 kernels. */
export function kernelUnits(): KernelUnits {
  if (known) return known;
  const vector = readAuxiliaryVector();
  known = { pageBytes: vector.get(AT_PAGESZ) ?? 4096, ticksPerSecond: vector.get(AT_CLKTCK) ?? 100 };
  return known;
}

function readAuxiliaryVector(): Map<bigint, number> {
  const entries = new Map<bigint, number>();
  // A process that is not dumpable cannot read its own vector, and gets the usual units.
  const bytes = orUndefined(() => readFileSync("/proc/self/auxv")) ?? Buffer.alloc(0);
  for (let at = 0; at + 2 * WORD_BYTES <= bytes.length; at += 2 * WORD_BYTES) {
    entries.set(bytes.readBigUInt64LE(at), Number(bytes.readBigUInt64LE(at + WORD_BYTES)));
  }
  return entries;
}
