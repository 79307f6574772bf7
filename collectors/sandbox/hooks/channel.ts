import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { lineSplitter } from "@/lib/node/system/text-lines";
import { MAX_CHANNEL_BYTES } from "./protocol";

const CHUNK_BYTES = 128 * 1024;
/** Room for two of the longest texts, with every character escaped. */
const MAX_LINE_BYTES = 32 * 1024;

/**
 * A file that the hooks append lines to. Unlike a pipe or a socket it never makes a writer wait, needs no
 * descriptor to be inherited, and keeps what a killed process wrote. It is read through the descriptor that
 * made it, so nothing that the job puts in its place is ever opened.
 */
export class Channel {
  /** Why reports may be missing. Nothing more is read once it is set. */
  fault: string | undefined;
  private readonly descriptor: number;
  private readonly chunk = Buffer.alloc(CHUNK_BYTES);
  private readonly split = lineSplitter(MAX_LINE_BYTES);
  private offset = 0;

  constructor(readonly path: string) {
    this.descriptor = openSync(path, "wx+", 0o600);
  }

  /** The whole lines in the next chunk, or undefined when nothing is waiting. */
  read(): string[] | undefined {
    if (this.fault) return undefined;
    if (this.offset >= MAX_CHANNEL_BYTES) return this.fail(`it passed ${MAX_CHANNEL_BYTES / 2 ** 20} MB`);
    const length = readSync(this.descriptor, this.chunk, 0, CHUNK_BYTES, this.offset);
    if (length === 0) {
      const { size, nlink } = fstatSync(this.descriptor);
      return size < this.offset || nlink === 0 ? this.fail("it was emptied or removed") : undefined;
    }
    this.offset += length;
    return this.split(this.chunk.subarray(0, length));
  }

  fail(fault: string): undefined {
    this.fault ??= fault;
    return undefined;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
