import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";
import { decodeRecord, NEWLINE } from "./records";

/** Events on their way to the console. They stay where they came from until `acknowledge`. */
export interface Batch {
  parts: Buffer[];
  count: number;
  /** Lines that failed their checksum. */
  damaged: Buffer[];
  /** Nothing was queued behind it when it was read. */
  isLast: boolean;
  acknowledge(): void;
}

const SEGMENT_BYTES = 2 ** 20;
const SEGMENT_NAME = /^(\d+)\.events$/;

/** A queue of records in numbered files. A file is deleted once all of it is acknowledged. */
export class Segments {
  private oldest: number;
  private newest: number;
  /** Kept in memory only: after a crash a segment is sent again, and the console skips what it has. */
  private readOffset = 0;
  /** Reused, because buffers of this size pile up for tens of megabytes before they are collected. */
  private readBuffer = Buffer.alloc(0);
  private writer: { fd: number; bytes: number } | undefined;

  constructor(private readonly folder: string) {
    const numbers = readdirSync(folder)
      .flatMap((name) => SEGMENT_NAME.exec(name)?.[1] ?? [])
      .map(Number)
      .sort((a, b) => a - b);
    this.oldest = numbers[0] ?? 1;
    this.newest = numbers.at(-1) ?? 0;
  }

  get isEmpty(): boolean {
    if (this.oldest > this.newest) return true;
    return this.oldest === this.newest && this.readOffset === this.writer?.bytes;
  }

  /** More than one batch is waiting. */
  get hasBacklog(): boolean {
    return this.oldest < this.newest;
  }

  /** Writes all of the record, or none of it and throws. */
  append(record: Buffer): void {
    const writer = this.writer && this.writer.bytes < SEGMENT_BYTES ? this.writer : this.startSegment();
    try {
      for (let done = 0; done < record.length;) {
        done += writeSync(writer.fd, record, done, record.length - done, writer.bytes + done);
      }
    } catch (error) {
      ftruncateSync(writer.fd, writer.bytes);
      throw error;
    }
    writer.bytes += record.length;
  }

  sync(): void {
    if (this.writer) fdatasyncSync(this.writer.fd);
  }

  /** The oldest records, up to `maxBytes` but always at least one. They are valid until the next read. */
  read(maxBytes: number): Batch {
    const unread = this.isEmpty ? Buffer.alloc(0) : this.readOldest();
    const parts: Buffer[] = [];
    const damaged: Buffer[] = [];
    let count = 0;
    let taken = 0;
    while (taken < unread.length) {
      const newline = unread.indexOf(NEWLINE, taken);
      const end = newline === -1 ? unread.length : newline;
      const record = decodeRecord(unread.subarray(taken, end));
      if (!record) damaged.push(unread.subarray(taken, end + 1));
      else if (count > 0 && (end > maxBytes || count + record.count > MAX_EVENTS_PER_BATCH)) break;
      else {
        parts.push(record.events);
        count += record.count;
      }
      taken = Math.min(end + 1, unread.length);
    }

    const segment = this.oldest;
    const reachedEnd = taken === unread.length;
    // The writer may add to its segment while this batch is in flight.
    const exhaustsSegment = reachedEnd && segment <= this.newest && !(this.writer && segment === this.newest);
    const acknowledge = (): void => {
      this.readOffset = exhaustsSegment ? 0 : this.readOffset + taken;
      if (!exhaustsSegment) return;
      this.oldest += 1;
      rmSync(this.pathOf(segment), { force: true });
    };
    return { parts, count, damaged, isLast: reachedEnd && !this.hasBacklog, acknowledge };
  }

  close(): void {
    const { writer } = this;
    this.writer = undefined;
    if (writer) closeSync(writer.fd);
  }

  private startSegment(): { fd: number; bytes: number } {
    const fd = openSync(this.pathOf(this.newest + 1), "wx", 0o600);
    this.close();
    this.newest += 1;
    this.writer = { fd, bytes: 0 };
    return this.writer;
  }

  private readOldest(): Buffer {
    // `a+` reads a segment that has gone missing as an empty one, so that it blocks no later segment.
    const fd = openSync(this.pathOf(this.oldest), "a+", 0o600);
    try {
      const length = Math.max(0, fstatSync(fd).size - this.readOffset);
      if (length > this.readBuffer.length) this.readBuffer = Buffer.allocUnsafe(2 * length);
      return this.readBuffer.subarray(0, readSync(fd, this.readBuffer, 0, length, this.readOffset));
    } finally {
      closeSync(fd);
    }
  }

  private pathOf(segment: number): string {
    return join(this.folder, `${String(segment).padStart(8, "0")}.events`);
  }
}
