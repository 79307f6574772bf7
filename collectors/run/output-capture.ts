import { closeSync, fstatSync } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as pause } from "node:timers/promises";
import { sanitiseText } from "../events/sanitise";
import { makePipe } from "../kernel/spawn";
import { writeAllLater } from "../output";

const TAIL_LENGTH = 16 * 1024;
/** Kept beyond the tail, so that a secret which straddles its start is still recognised. */
const OVERLAP_BYTES = 8192;
/** A process that a dry run left behind may hold the pipes open for ever. */
const QUIET_MS = 200;

function isSameFile(a: number, b: number): boolean {
  const [first, second] = [fstatSync(a), fstatSync(b)];
  return first.dev === second.dev && first.ino === second.ino;
}

/** Passes the job's stdout and stderr on through pipes, and keeps the end of what it printed. */
export class OutputCapture {
  /** What the job gets as its descriptors 0 to 2. */
  readonly stdio: [number, number, number];
  private readonly copies: Promise<unknown>[] = [];
  private tail = Buffer.alloc(0);
  private writesUnderWay = 0;
  private chunks = 0;

  constructor() {
    const stdout = this.relay(1);
    // One pipe keeps the order of the two where they end up together.
    this.stdio = [0, stdout, isSameFile(1, 2) ? stdout : this.relay(2)];
  }

  /** Once the job has ended: waits until its output has been passed on, and gives the redacted tail. */
  async finish(): Promise<string> {
    for (const writer of new Set(this.stdio.slice(1))) closeSync(writer);
    const drained = Promise.all(this.copies).then(() => true);
    for (let seen = -1; seen !== this.chunks || this.writesUnderWay > 0;) {
      seen = this.chunks;
      if (await Promise.race([drained, pause(QUIET_MS, false)])) break;
    }
    return sanitiseText(this.tail.toString()).slice(-TAIL_LENGTH);
  }

  private relay(destination: number): number {
    const { reader, writer } = makePipe();
    const sink = new Writable({
      write: (chunk: Buffer, _, done) => {
        this.tail = Buffer.concat([this.tail, chunk]).subarray(-TAIL_LENGTH - OVERLAP_BYTES);
        this.chunks++;
        this.writesUnderWay++;
        writeAllLater(destination, chunk)
          .finally(() => this.writesUnderWay--)
          .then(() => done(), done);
      },
    });
    // A failed write closes the pipe, and the job gets the SIGPIPE that it would have got directly.
    this.copies.push(pipeline(new Socket({ fd: reader, writable: false }), sink).catch(() => undefined));
    return writer;
  }
}
