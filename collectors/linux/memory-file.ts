import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { ERRNO } from "./constants";
import { syscall } from "./libc";

const PTRACE_POKEDATA = 5;
const WORD = 8;

/** Consecutive ptrace stops mostly come from one thread, so its /proc/TID/mem is kept open. */
let open: { tid: number; descriptor: number } | undefined;

/** Call after an exec, which replaces a thread's memory, and after an exit, which frees its id for reuse. */
export function forgetMemoryFile(): void {
  if (open) closeSync(open.descriptor);
  open = undefined;
}

/** For where `process_vm_readv` cannot be used. Gives a length, or minus the errno. */
export function readByFile(tid: number, into: Buffer, address: number): number {
  try {
    if (open?.tid !== tid) {
      forgetMemoryFile();
      open = { tid, descriptor: openSync(`/proc/${tid}/mem`, "r") };
    }
    return readSync(open.descriptor, into, 0, into.length, address);
  } catch {
    return open ? -ERRNO.EFAULT : -ERRNO.EACCES;
  }
}

export function writeByFile(tid: number, bytes: Buffer, address: number): number {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${tid}/mem`, "r+");
    return writeSync(descriptor, bytes, 0, bytes.length, address);
  } catch {
    return descriptor === undefined ? -ERRNO.EACCES : -ERRNO.EFAULT;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** gVisor's memory file cannot be written, and ptrace writes only whole words. */
export function writeByWords(tid: number, bytes: Buffer, address: number): number {
  const start = address - (address % WORD);
  const span = Buffer.alloc(Math.ceil((address + bytes.length - start) / WORD) * WORD);
  if (readByFile(tid, span, start) !== span.length) return -ERRNO.EFAULT;
  bytes.copy(span, address - start);
  for (let at = 0; at < span.length; at += WORD) {
    const result = syscall("ptrace", PTRACE_POKEDATA, tid, start + at, span.readBigUInt64LE(at));
    if (result < 0) return result;
  }
  return bytes.length;
}
