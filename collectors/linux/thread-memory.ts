import { decodeBytes } from "./byte-strings";
import { ERRNO, PAGE_SIZE, PATH_MAX } from "./constants";
import { addressOf, boundCall } from "./libc";
import { readByFile, writeByFile, writeByWords } from "./memory-file";
import { SystemCall } from "./system-call";

export type Transfer = "process_vm_readv" | "process_vm_writev";

/** Most paths fit, and copying less is quicker. */
const FIRST_READ = 256;
const HALF = 2 ** 32;

// One thread is examined at a time, so all share these.
const text = Buffer.alloc(PATH_MAX);
const textAddress = Number(addressOf(text));
const rangeBytes = Buffer.from(new ArrayBuffer(32));
/** Two `struct iovec`: the local range, then the remote one. */
const ranges = new Uint32Array(rangeBytes.buffer);
const localRange = Number(addressOf(rangeBytes));
const remoteRange = localRange + 16;

const [readMemory, writeMemory] = [boundCall("process_vm_readv"), boundCall("process_vm_writev")];

/** gVisor can lack the two calls, and the filter of Docker before 23 refuses them. A copy of nothing finds that out. */
const trial = readMemory(process.pid, 0, 0, 0, 0, 0);
const writeSlowly = trial === -ERRNO.ENOSYS ? writeByWords : writeByFile;

function setRange(at: number, address: number, length: number): void {
  ranges[at] = address % HALF;
  ranges[at + 1] = Math.floor(address / HALF);
  ranges[at + 2] = length;
}

/** A thread of another process: the call that it was last found in, and the memory that the call points to. */
export class ThreadMemory extends SystemCall {
  constructor(readonly tid: number) {
    super();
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

  protected transfer(call: Transfer, local: Buffer, offset: number, remote: number, length: number): number {
    const isRead = call === "process_vm_readv";
    if (trial < 0)
      return (isRead ? readByFile : writeSlowly)(this.tid, local.subarray(offset, offset + length), remote);
    setRange(0, (local === text ? textAddress : Number(addressOf(local))) + offset, length);
    setRange(4, remote, length);
    return (isRead ? readMemory : writeMemory)(this.tid, localRange, 1, remoteRange, 1, 0);
  }

  private transferAll(call: Transfer, bytes: Buffer, address: number): boolean {
    return bytes.length === 0 || this.transfer(call, bytes, 0, address, bytes.length) === bytes.length;
  }
}
