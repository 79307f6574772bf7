import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import type { AuditEvent } from "@/lib/events/types";
import { isViolation } from "@/lib/events/violations";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { readLines, type CollectorMessage, type HostMessage, type RunRequest } from "../cli/channel";
import { unstartedResult } from "../run/result";
import type { AuditedRun, AuditedRunResult } from "./audited-run";
import { EventQueue } from "./event-queue";
import { JobOutput } from "./job-output";
import type { AuditedRunOptions } from "./run-options";
import { SinkFeeder } from "./sink-feeder";
import { startCollector, type StdioChoice } from "./start-collector";
import { ViolationStore } from "./violation-store";
import { warn } from "./warn";

const DEFAULT_OUTPUT_BYTES = 4 * 2 ** 20;
const DEFAULT_SINK_TIMEOUT_MS = 10_000;

type Ended = Omit<Extract<CollectorMessage, { type: "ended" }>, "type">;

const choiceFor = ({ target }: JobOutput): StdioChoice =>
  target === "inherit" || target === "ignore" ? target : "pipe";

/** The host's side of one run. */
export class HostedRun implements AuditedRun {
  readonly violations: ViolationStore;
  readonly result: Promise<AuditedRunResult>;
  private readonly queue: EventQueue;
  private readonly feeders: SinkFeeder[];
  private readonly stdout: JobOutput;
  private readonly stderr: JobOutput;
  private readonly notices: string[] = [];
  private runId: string = randomUUID();
  private received = 0;
  private lastSeq = 0;
  private ended: Ended | undefined;
  private isAborted = false;
  private isIterated = false;

  constructor(
    request: RunRequest,
    private readonly options: AuditedRunOptions,
  ) {
    const { sinks = [], maxOutputBytes = DEFAULT_OUTPUT_BYTES } = options;
    const output = (name: "stdout" | "stderr"): JobOutput =>
      new JobOutput(options[name] ?? "capture", maxOutputBytes, (cause) =>
        this.reportLoss(`The job's ${name} could not be passed on: ${cause}`),
      );
    this.stdout = output("stdout");
    this.stderr = output("stderr");
    this.violations = options.violations ?? new ViolationStore();
    this.queue = new EventQueue(request.maxQueuedBytes);
    this.feeders = sinks.map(
      (sink, index) => new SinkFeeder(sink, `sinks[${index}]`, request.maxQueuedBytes),
    );
    this.result = this.supervise(request)
      .catch((error: unknown) => this.endedBy(error))
      .then((ended) => this.conclude(ended));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<AuditEvent> {
    if (this.isIterated)
      throw new TypeError("A run's events can be iterated once. For more readers, use sinks.");
    this.isIterated = true;
    try {
      for await (const { event } of this.queue.read()) yield event;
    } finally {
      this.queue.abandon();
    }
  }

  private async supervise(request: RunRequest): Promise<Ended> {
    const { cwd = ".", collectorEnv = process.env, stdin, signal } = this.options;
    this.isAborted = signal?.aborted ?? false;
    if (this.isAborted) throw new UserError("The run was aborted before it began.");
    const collector = await startCollector(resolve(cwd), { ...collectorEnv }, [
      stdin === undefined ? "ignore" : "pipe",
      choiceFor(this.stdout),
      choiceFor(this.stderr),
    ]);
    const { channel } = collector;
    // A channel that breaks also closes, and the collector's exit says why.
    const closed = new Promise((done) => channel.on("error", () => {}).once("close", done));
    const send = (message: HostMessage): void => void channel.write(`${JSON.stringify(message)}\n`);
    const abort = (): void => {
      this.isAborted ||= !this.ended;
      send({ type: "abort" });
    };
    readLines(channel, (line) => this.receive(line));
    send(request);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
    if (collector.stdin) this.feedInput(collector.stdin, abort);
    if (collector.stdout) this.stdout.follow(collector.stdout);
    if (collector.stderr) this.stderr.follow(collector.stderr);

    const [how] = await Promise.all([collector.exited, closed]);
    signal?.removeEventListener("abort", abort);
    collector.stdin?.destroy();
    await Promise.all([this.stdout, this.stderr].map((each) => each.finish(() => signal?.aborted ?? false)));
    if (!this.ended) throw new Error(`The collector ended ${how}, and gave no result.`);
    return this.ended;
  }

  /** A job need not read all of its input, but it must not take a part for the whole. */
  private feedInput(pipe: Writable, abort: () => void): void {
    const { stdin = "" } = this.options;
    pipe.on("error", () => {});
    if (typeof stdin === "string" || stdin instanceof Uint8Array) return void pipe.end(stdin);
    const copy = async (): Promise<void> => {
      for await (const chunk of stdin) {
        if (await new Promise((done) => pipe.write(chunk, done))) return;
      }
      pipe.end();
    };
    copy().catch((error: unknown) => {
      if (pipe.destroyed) return;
      this.reportLoss(`The job's stdin failed, so the run was aborted: ${messageOf(error)}`);
      abort();
    });
  }

  private receive(line: string): void {
    const message = JSON.parse(line) as CollectorMessage;
    if (message.type === "began") this.runId = message.runId;
    else if (message.type === "notice") this.notices.push(visible(message.line));
    else if (message.type === "ended") this.ended = message;
    else {
      this.received++;
      this.lastSeq = message.seq;
      this.queue.push(message, line);
      for (const { queue } of this.feeders) queue.push(message, line);
      if (isViolation(message)) this.violations.add({ ...message, run_id: this.runId });
    }
  }

  private endedBy(error: unknown): Ended {
    const outcome = error instanceof UserError ? "refused" : "failed";
    const result = unstartedResult(this.runId, outcome, EXIT.collectorFailed, messageOf(error));
    return { result, violationsBlock: "", lastSeq: this.lastSeq };
  }

  private async conclude({ result, violationsBlock, lastSeq }: Ended): Promise<AuditedRunResult> {
    const missed = lastSeq - this.received;
    if (missed > 0) this.reportLoss(`The host was too busy to take ${counted(missed, "event")}.`);
    this.queue.end(lastSeq);
    const timer = new AbortController();
    const { sinkTimeoutMs = DEFAULT_SINK_TIMEOUT_MS } = this.options;
    const deadline = pause(sinkTimeoutMs, undefined, { signal: timer.signal }).catch(() => {});
    const sinks = await Promise.all(this.feeders.map((feeder) => feeder.finish(lastSeq, deadline)));
    timer.abort();
    return {
      ...result,
      stdout: this.stdout.text,
      stderr: this.stderr.text,
      violations_block: violationsBlock,
      notices: this.notices,
      aborted: this.isAborted,
      sinks,
      dropped: {
        events: missed,
        stdout_bytes: this.stdout.droppedBytes,
        stderr_bytes: this.stderr.droppedBytes,
      },
    };
  }

  private reportLoss(message: string): void {
    this.notices.push(visible(message));
    warn(message);
  }
}
