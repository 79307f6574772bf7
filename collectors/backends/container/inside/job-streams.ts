import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { makePipe } from "@/collectors/linux/spawn";
import { STREAM } from "../protocol";
import type { OpenStream } from "./relay";

/** Pipes for the job's standard streams. */
export class JobStreams {
  /** What the job gets as its descriptors 0 to 2. */
  readonly stdio: number[];
  private readonly copies: Promise<unknown>[] = [];

  constructor(
    private readonly open: OpenStream,
    isOneStream: boolean,
  ) {
    const { reader, writer } = makePipe();
    pipeline(open(STREAM.stdin), new Socket({ fd: writer, readable: false })).catch(() => undefined);
    const stdout = this.relay(STREAM.stdout);
    this.stdio = [reader, stdout, isOneStream ? stdout : this.relay(STREAM.stderr)];
  }

  /** Once the job has ended: waits until the outside has written all of its output. */
  async finish(): Promise<void> {
    for (const descriptor of new Set(this.stdio)) closeSync(descriptor);
    await Promise.all(this.copies);
  }

  private relay(path: string): number {
    const { reader, writer } = makePipe();
    const source = new Socket({ fd: reader, writable: false }).on("error", () => undefined);
    const stream = source.pipe(this.open(path)).resume();
    // When the outside cannot write, the job gets the SIGPIPE that it would have got directly.
    this.copies.push(new Promise((resolve) => stream.once("close", resolve)).then(() => source.destroy()));
    return writer;
  }
}
