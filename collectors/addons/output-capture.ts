import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { writeAllLater } from "@/lib/node/system/output";
import { isSameFile } from "../linux/origin";
import { makePipe } from "../linux/spawn";
import type { RunPlan } from "../plan/run-plan";
import { sanitiseText } from "../recorder/sanitise";
import type { Addon } from "./addon";
import { OutputInspection } from "./inspect/output-inspection";

const TAIL_LENGTH = 16 * 1024;
/** This much is kept before the tail, so that a secret which begins there is still recognised. */
const OVERLAP_BYTES = 8192;
/** A process that a dry run left behind may hold the pipes open for ever. */
const QUIET_MS = 200;

interface CaptureUses {
  keepsTail?: boolean;
  inspection?: OutputInspection;
}

/** Passes the job's stdout and stderr on through pipes, to keep the end of what it printed or to inspect it. */
class OutputCapture {
  /** What the job gets as its descriptors 0 to 2. */
  readonly stdio: [number, number, number];
  private readonly copies: Promise<unknown>[] = [];
  private tail = Buffer.alloc(0);
  private writesUnderWay = 0;
  private chunks = 0;

  constructor(
    private readonly uses: CaptureUses,
    private readonly notice: (line: string) => void,
  ) {
    // When stdout and stderr go to the same file, sharing one pipe keeps their order.
    const isJoined = isSameFile(1, 2);
    const stdout = this.relay(1, isJoined ? "output" : "stdout");
    this.stdio = [0, stdout, isJoined ? stdout : this.relay(2, "stderr")];
  }

  /** Once the job has ended: waits until its output has been passed on, and gives the redacted tail. */
  async finish(): Promise<string | undefined> {
    for (const writer of new Set(this.stdio.slice(1))) closeSync(writer);
    const drained = Promise.all(this.copies).then(() => true);
    let hasEnded = false;
    for (let seen = -1; !hasEnded && (seen !== this.chunks || this.writesUnderWay > 0);) {
      seen = this.chunks;
      // Node fires timers before it reads pipes, so wait one more turn before taking silence for the end.
      hasEnded = await Promise.race([drained, pause(QUIET_MS).then(() => nextTurn(false))]);
    }
    for (const line of (await this.uses.inspection?.finish(hasEnded)) ?? []) this.notice(line);
    return this.uses.keepsTail ? sanitiseText(this.tail.toString()).slice(-TAIL_LENGTH) : undefined;
  }

  private relay(destination: number, stream: string): number {
    const { reader, writer } = makePipe();
    const sink = new Writable({
      write: (chunk: Buffer, _, done) => {
        const { keepsTail, inspection } = this.uses;
        if (keepsTail) this.tail = Buffer.concat([this.tail, chunk]).subarray(-TAIL_LENGTH - OVERLAP_BYTES);
        this.writesUnderWay++;
        Promise.all([writeAllLater(destination, chunk), inspection?.take(stream, chunk)])
          .finally(() => {
            this.writesUnderWay--;
            this.chunks++;
          })
          .then(() => done(), done);
      },
    });
    // A failed write closes the pipe, and the job gets the SIGPIPE that it would have got directly.
    this.copies.push(pipeline(new Socket({ fd: reader, writable: false }), sink).catch(() => undefined));
    return writer;
  }
}

/** `--capture-output` and `--inspect-output`. */
export function outputAddon({ options, policy, notice, defer }: RunPlan): Addon {
  let inspection: OutputInspection | undefined;
  let tail: string | undefined;
  let capture: OutputCapture | undefined;
  return {
    async prepare(job) {
      if (options.inspectOutput) inspection = await OutputInspection.open(policy.policy);
      defer(() => inspection?.close());
      capture = new OutputCapture({ keepsTail: options.captureOutput, inspection }, notice);
      job.stdio = capture.stdio;
    },
    beforeStart: (recording) => void inspection?.reportTo(recording),
    drain: async () => void (tail = await capture?.finish()),
    afterExit: async () => ({ output_tail: tail }),
  };
}
