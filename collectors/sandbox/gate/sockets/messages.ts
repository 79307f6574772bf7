import {
  ERRNO,
  ROUTING_MESSAGES,
  SCM_CREDENTIALS,
  SCM_RIGHTS,
  SOL_SOCKET,
} from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { borrowDescriptor } from "@/collectors/linux/socket";
import { MAX_ADDRESS_BYTES } from "@/collectors/linux/socket-address";
import { pointerIn } from "@/collectors/linux/system-call";
import type { Call } from "../call";
import type { JobSocket } from "./job-socket";

export interface Range {
  at: number;
  length: number;
}

/** Where the parts of a message lie in the job's memory. */
export interface Message {
  address: Range;
  data: Range[];
  control: Range;
}

const MESSAGE_HEADER = {
  size: 56,
  name: 0,
  nameLength: 8,
  ranges: 16,
  rangeCount: 24,
  control: 32,
  controlLength: 40,
};
/** One of `sendmmsg`'s: a header, then the number of bytes sent. */
export const BATCH_ENTRY = { size: 64, sent: 56 } as const;
const CONTROL_HEADER = { size: 16, level: 8, type: 12 } as const;
const RANGE_SIZE = 16;
const MAX_RANGES = 1024;
const MAX_CONTROL_BYTES = 128 * 1024;

export function readMessage({ thread }: Call, at: number): Message | undefined {
  const header = thread.readBytes(at, MESSAGE_HEADER.size);
  if (!header) return undefined;
  const count = pointerIn(header, MESSAGE_HEADER.rangeCount);
  const ranges =
    count > MAX_RANGES
      ? undefined
      : thread.readBytes(pointerIn(header, MESSAGE_HEADER.ranges), count * RANGE_SIZE);
  if (!ranges) return undefined;
  return {
    address: {
      at: pointerIn(header, MESSAGE_HEADER.name),
      length: header.readUInt32LE(MESSAGE_HEADER.nameLength),
    },
    data: Array.from({ length: count }, (_, index) => ({
      at: pointerIn(ranges, index * RANGE_SIZE),
      length: pointerIn(ranges, index * RANGE_SIZE + 8),
    })),
    control: {
      at: pointerIn(header, MESSAGE_HEADER.control),
      length: pointerIn(header, MESSAGE_HEADER.controlLength),
    },
  };
}

export function readAddress({ thread }: Call, { at, length }: Range): Buffer | undefined {
  return thread.readBytes(at, Math.min(length >>> 0, MAX_ADDRESS_BYTES));
}

export function lengthOf(data: readonly Range[]): number {
  return data.reduce((total, { length }) => total + length, 0);
}

/** Up to `most` bytes of a message's data, after the first `skipped`. */
export function readData(
  { thread }: Call,
  data: readonly Range[],
  skipped: number,
  most: number,
): Buffer | undefined {
  const bytes = Buffer.alloc(Math.min(lengthOf(data) - skipped, most));
  let start = -skipped;
  for (const { at, length } of data) {
    const part = bytes.subarray(Math.max(start, 0), Math.max(start + length, 0));
    if (!thread.readInto(part, at + Math.max(-start, 0))) return undefined;
    start += length;
  }
  return bytes;
}

/** A message's control data as the gate must send it, with the gate's own descriptors. Else minus the errno. */
export function translateControl(call: Call, socket: JobSocket, { at, length }: Range): Buffer | number {
  const control = length > MAX_CONTROL_BYTES ? undefined : call.thread.readBytes(at, length);
  if (!control) return -ERRNO.EFAULT;
  for (let start = 0; start + CONTROL_HEADER.size <= control.length;) {
    const size = pointerIn(control, start);
    if (size < CONTROL_HEADER.size || start + size > control.length) return -ERRNO.EINVAL;
    const level = control.readInt32LE(start + CONTROL_HEADER.level);
    const type = control.readInt32LE(start + CONTROL_HEADER.type);
    const body = control.subarray(start + CONTROL_HEADER.size, start + size);
    if (ROUTING_MESSAGES[level]?.includes(type)) return -ERRNO.EPERM;
    // The kernel lets a sender claim no process but itself.
    if (level === SOL_SOCKET && type === SCM_CREDENTIALS && body.length >= 4) body.writeInt32LE(process.pid);
    if (level === SOL_SOCKET && type === SCM_RIGHTS) {
      for (let offset = 0; offset + 4 <= body.length; offset += 4) {
        const copy = borrowDescriptor(call.thread.tid, call.process.pid, body.readInt32LE(offset));
        if (copy < 0) return copy;
        socket.defer(() => close(copy));
        body.writeInt32LE(copy, offset);
      }
    }
    start += Math.ceil(size / 8) * 8;
  }
  return control;
}
