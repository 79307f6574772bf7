import { cString } from "./byte-strings";
import { AT_FDCWD, O_CLOEXEC, O_NONBLOCK, O_RDONLY } from "./constants";
import { close } from "./files";
import { must, syscall } from "./libc";

const FAN_CLOEXEC = 0x1;
const FAN_NONBLOCK = 0x2;
const FAN_CLASS_CONTENT = 0x4;
const FAN_UNLIMITED_QUEUE = 0x10;
const FAN_UNLIMITED_MARKS = 0x20;
const FAN_REPORT_TID = 0x100;
const FAN_MARK_ADD = 0x1;
const FAN_MARK_DONT_FOLLOW = 0x4;
const FAN_OPEN_PERM = 0x10000;
const FAN_EVENT_ON_CHILD = 0x08000000;
const FAN_ALLOW = 1;
const FAN_DENY = 2;
const METADATA = { size: 24, descriptor: 16, tid: 20 } as const;

/** An open that waits for an answer. `descriptor` is this process's own of the same file. */
export interface HeldOpen {
  descriptor: number;
  tid: number;
}

/** Holds every open of the marked files, by any process, until it is answered or this process ends. */
export class OpenPermissions {
  readonly descriptor = must(
    "fanotify_init",
    FAN_CLOEXEC |
      FAN_NONBLOCK |
      FAN_CLASS_CONTENT |
      FAN_UNLIMITED_QUEUE |
      FAN_UNLIMITED_MARKS |
      FAN_REPORT_TID,
    O_RDONLY | O_NONBLOCK | O_CLOEXEC,
  );
  private readonly buffer = Buffer.alloc(64 * METADATA.size);

  /** A folder's mark covers the files directly in it. A mark ends when its file is deleted. Gives 0, or minus the errno. */
  mark(path: string): number {
    const flags = FAN_MARK_ADD | FAN_MARK_DONT_FOLLOW;
    const mask = FAN_OPEN_PERM | FAN_EVENT_ON_CHILD;
    return syscall("fanotify_mark", this.descriptor, flags, mask, AT_FDCWD, cString(path));
  }

  /** Never waits. */
  receive(): HeldOpen[] {
    const { buffer } = this;
    const length = syscall("read", this.descriptor, buffer, buffer.length);
    const opens: HeldOpen[] = [];
    for (let at = 0; at < length; at += buffer.readUInt32LE(at))
      opens.push({
        descriptor: buffer.readInt32LE(at + METADATA.descriptor),
        tid: buffer.readInt32LE(at + METADATA.tid),
      });
    return opens;
  }

  /** False if the open no longer waits, because its process was killed. */
  answer({ descriptor }: HeldOpen, isAllowed: boolean): boolean {
    const response = Buffer.from(Int32Array.of(descriptor, isAllowed ? FAN_ALLOW : FAN_DENY).buffer);
    const written = syscall("write", this.descriptor, response, response.length);
    close(descriptor);
    return written > 0;
  }
}
