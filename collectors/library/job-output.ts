import type { Readable, Writable } from "node:stream";
import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { messageOf } from "@/lib/node/system/errors";
import type { OutputTarget } from "./run-options";

/** A process that an untraced dry run left behind may hold the pipe open for ever, and go on writing. */
const QUIET_MS = 200;
const MOST_IN_A_PIPE = 2 * 2 ** 20;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** The job's stdout or stderr, on its way to the host. */
export class JobOutput {
  private chunks: Buffer[] = [];
  private heldBytes = 0;
  private seenBytes = 0;
  private source: Readable | undefined;
  private copied: Promise<unknown> = Promise.resolve();
  private isWriting = false;

  constructor(
    readonly target: OutputTarget,
    private readonly maxBytes: number,
    private readonly onFailure: (cause: string) => void,
  ) {}

  get text(): string {
    const bytes = this.tail();
    let start = 0;
    while (this.droppedBytes > 0 && start < 3 && isContinuation(bytes[start])) start++;
    return bytes.toString("utf8", start);
  }

  get droppedBytes(): number {
    return this.target === "capture" ? Math.max(0, this.seenBytes - this.maxBytes) : 0;
  }

  follow(source: Readable): void {
    this.source = source;
    // A failure closes the pipe, and the job gets the SIGPIPE that it would have got directly.
    this.copied = this.copy(source).catch(
      (error: unknown) => this.source && this.onFailure(messageOf(error)),
    );
  }

  /** Once the collector has gone: waits for what is still in the pipe, but for a stuck stream only until `aborted`. */
  async finish(isAborted: () => boolean): Promise<void> {
    const copied = this.copied.then(() => true);
    const mostBytes = this.seenBytes + MOST_IN_A_PIPE;
    for (let seen = -1; seen !== this.seenBytes || (this.isWriting && !isAborted());) {
      seen = this.seenBytes;
      // The extra turn reads the pipe, in case the host was too busy to while the timer ran.
      const quiet = pause(QUIET_MS, undefined, { ref: this.isWriting }).then(() => nextTurn(false));
      if (seen > mostBytes || (await Promise.race([copied, quiet]))) break;
    }
    const { source } = this;
    this.source = undefined;
    source?.destroy();
  }

  private async copy(source: AsyncIterable<Buffer>): Promise<void> {
    for await (const chunk of source) {
      this.seenBytes += chunk.length;
      if (typeof this.target === "string") this.keep(chunk);
      else await this.passOn(chunk, this.target);
    }
  }

  private async passOn(chunk: Buffer, target: Writable): Promise<void> {
    this.isWriting = true;
    try {
      await new Promise<void>((resolve, reject) => {
        target.write(chunk, (error) => {
          if (!error) return resolve();
          // The stream is about to emit it too, which unheard would end the host.
          target.once("error", () => {});
          reject(error);
        });
      });
    } finally {
      this.isWriting = false;
    }
  }

  private keep(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.heldBytes += chunk.length;
    // Many tiny chunks weigh more than their bytes.
    if (this.heldBytes <= 2 * this.maxBytes && this.chunks.length < 10_000) return;
    const tail = this.tail();
    this.chunks = [tail];
    this.heldBytes = tail.length;
  }

  private tail(): Buffer {
    return Buffer.concat(this.chunks).subarray(Math.max(0, this.heldBytes - this.maxBytes));
  }
}
