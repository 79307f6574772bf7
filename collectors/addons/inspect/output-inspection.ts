import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Recording } from "@/collectors/backends/backend";
import { builtFile } from "@/collectors/linux/built-files";
import { timestamp } from "@/collectors/recorder/deduplicator";
import type { Observation } from "@/lib/events/types";
import { messageOf, UserError } from "@/lib/node/system/errors";
import type { Policy } from "@/lib/policy/resolve";
import { counted } from "@/lib/text/counted";
import type { InspectionReply, InspectionRequest } from "./worker";

/** Beyond this many chunks the job waits for the inspection, as it would for any slow reader. */
const MOST_WAITING = 32;
const TICK_MS = 1000;
/** Counted in ticks, since a clock runs on while the collector is suspended. */
const PATIENCE_TICKS = 30;
const YOUNG_HEAP_MB = 6;
const NAMED_ON_TERMINAL = 3;

/** Inspects a job's output on a thread of its own, so that no text can hold up the proxy or a time limit. */
export class OutputInspection {
  private recipient: Recording | undefined;
  private readonly streams = new Set<string>();
  private readonly lines = new Set<string>();
  private occurrences = 0;
  private waiting = 0;
  private silentTicks = 0;
  private wakers: (() => void)[] = [];
  private isClosed = false;
  private readonly watchdog = setInterval(() => this.tick(), TICK_MS);

  constructor(private readonly worker: Worker) {
    worker.on("message", (reply: InspectionReply) => this.receive(reply));
    worker.on("error", (error) => this.giveUp(`it failed: ${messageOf(error)}`));
  }

  /** The rules are loaded before the job can change their file. */
  static async open(policy: Policy): Promise<OutputInspection> {
    const worker = new Worker(builtFile("inspector.js"), {
      workerData: policy,
      // Left to itself a worker opens process.stdout, which changes the flags of a shared pipe.
      stdout: true,
      stderr: true,
      execArgv: [],
      env: {},
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    await once(worker, "message").catch((error: unknown) => {
      throw new UserError(`--inspect-output could not load its rules: ${messageOf(error)}`);
    });
    return new OutputInspection(worker);
  }

  reportTo(recipient: Recording): void {
    this.recipient = recipient;
  }

  /** Resolves when there is room for more. It never rejects. */
  async take(stream: string, chunk: Uint8Array): Promise<void> {
    this.streams.add(stream);
    // A copy, or all of the buffer that the chunk lies in would be sent.
    this.send({ stream, bytes: new Uint8Array(chunk) });
    await this.untilAtMost(MOST_WAITING);
  }

  /** Inspects what is left, and gives lines for the person running the job. */
  async finish(hasOutputEnded: boolean): Promise<string[]> {
    for (const stream of this.streams) this.send({ stream });
    await this.untilAtMost(0);
    if (!hasOutputEnded) this.giveUp("a process that outlived the job still holds its output open");
    this.close();
    if (this.occurrences === 0) return [];
    return [`${counted(this.occurrences, "finding")} in the job's output, such as:`, ...this.lines];
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.watchdog);
    void this.worker.terminate();
    this.wake();
  }

  private send(request: InspectionRequest): void {
    if (this.isClosed) return;
    this.waiting++;
    this.worker.postMessage(request);
  }

  private async untilAtMost(most: number): Promise<void> {
    while (!this.isClosed && this.waiting > most) await new Promise<void>((wake) => this.wakers.push(wake));
  }

  private wake(): void {
    for (const wake of this.wakers.splice(0)) wake();
  }

  private receive({ stream, findings }: InspectionReply): void {
    this.waiting--;
    this.silentTicks = 0;
    this.wake();
    if (!this.recipient || findings.length === 0) return;
    const { evaluator } = this.recipient.recorder;
    // The console quarantines by severity alone, and these are guesses.
    const severity = evaluator.quarantines("medium") ? evaluator.noteSeverity : "medium";
    const events = findings.map(({ rule, count, ...detail }): Observation => {
      this.occurrences += count;
      if (this.lines.size < NAMED_ON_TERMINAL)
        this.lines.add(`  ${stream}:${detail.line}: ${detail.message}`);
      return {
        ...{
          ts: timestamp(),
          kind: "finding",
          path_or_addr: stream,
          severity,
          allowed: true,
          blocked: false,
        },
        ...{ count, rule: `inspect.${rule}`, raw_detail: { source: "inspect", level: "warning", ...detail } },
      };
    });
    this.recipient.log.record(events);
  }

  private tick(): void {
    if (this.waiting > 0 && ++this.silentTicks > PATIENCE_TICKS) this.giveUp("it stopped answering");
  }

  private giveUp(cause: string): void {
    if (this.isClosed) return;
    const message = `The inspection of the job's output ended early, and the rest is not inspected: ${cause}.`;
    this.recipient?.recorder.degrade({ id: "inspect_output", message });
    this.close();
  }
}
