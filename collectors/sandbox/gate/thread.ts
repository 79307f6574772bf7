import { Worker } from "node:worker_threads";
import { builtFile } from "@/collectors/linux/built-files";
import { RoutineRecorder } from "@/collectors/recorder/routine";
import { isAtLeast, type Observation } from "@/lib/events/types";
import { uptimeMs } from "@/lib/node/system/clock";
import type { Ask, Question } from "@/lib/policy/approval";
import type { Claim } from "../network/claims";
import type { Job, JobListener } from "./job";
import type { GateReport, GateRequest, GateSettings, JobEnd } from "./settings";

/** The gate makes little but short-lived garbage, and a small heap for it keeps the collector light. */
const YOUNG_HEAP_MB = 6;
const COUNTS_MS = 100;

/** The main thread's handle on the gate. Made early, so that the thread loads while the run is prepared. */
export class GateThread {
  private readonly worker = new Worker(builtFile("gate.js"), {
    // Left to itself a worker opens process.stdout, which changes the flags of a pipe that the job shares.
    stdout: true,
    stderr: true,
    execArgv: [],
    env: {},
    trackUnmanagedFds: false,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  private readonly failed = new Promise<Error>((resolve) => this.worker.once("error", resolve));
  private readonly loaded = Promise.race([
    new Promise((resolve) => this.worker.once("message", resolve)),
    this.failed,
  ]);
  private readonly questions = new Map<string, AbortController>();

  start(
    settings: Omit<GateSettings, "backlog">,
    listener: JobListener,
    onClaim: (claim: Claim) => void,
    ask?: Ask,
  ): Job {
    const backlog = new Int32Array(new SharedArrayBuffer(4));
    let onPauseObeyed: (() => void) | undefined;
    const events: Observation[] = [];
    const routines = new RoutineRecorder((event) => events.push(event));
    const passOn = (flushBy?: number): void | Promise<void> => {
      if (flushBy !== undefined) routines.flush(flushBy);
      return events.length > 0 ? listener.events(events.splice(0)) : undefined;
    };
    const timer = setInterval(() => void passOn(uptimeMs()), COUNTS_MS).unref();
    const ended = new Promise<JobEnd>((resolve, reject) => {
      void this.failed.then(reject);
      this.worker.on("message", (report: GateReport) => {
        if (report.type === "events") {
          for (const event of report.events) {
            if (Array.isArray(event)) routines.record(event);
            else {
              // The counts go first, so that they are made safe together with an event that stops the job.
              if (!event.allowed && isAtLeast(event.severity, settings.policy.quarantine_at))
                routines.flush(Infinity);
              events.push(event);
            }
          }
          void Promise.resolve(passOn()).then(() => {
            Atomics.sub(backlog, 0, 1);
            Atomics.notify(backlog, 0);
          });
        } else if (report.type === "processes") listener.processes(report.pids);
        else if (report.type === "claim") onClaim(report.claim);
        else if (report.type === "question")
          void (ask && this.passOnQuestion(ask, report.key, report.question));
        else if (report.type === "suspended") listener.suspended();
        else if (report.type === "pause") onPauseObeyed?.();
        else if (report.type !== "loaded") resolve(report.end);
      });
    }).finally(() => {
      clearInterval(timer);
      return passOn(Infinity);
    });
    this.worker.postMessage({ ...settings, backlog, hasReviewers: ask !== undefined } satisfies GateSettings);
    return {
      ended,
      stop: () => this.send({ type: "stop" }),
      setPaused: (isPaused) =>
        new Promise((resolve) => {
          onPauseObeyed = resolve;
          this.send({ type: "pause", isPaused });
        }),
      signal: (signal) => this.send({ type: "signal", signal, receivedAt: Date.now() }),
    };
  }

  /** Tells the gate what a name has resolved to, before the job hears it. */
  learn(host: string, addresses: string[]): void {
    this.send({ type: "names", host, addresses });
  }

  /** Instead of starting: the filter for a job that cannot be traced. The table of calls lives on that thread. */
  async denyOnlyFilter(): Promise<string> {
    await this.loaded;
    this.worker.postMessage("deny-only filter");
    return new Promise((resolve, reject) => {
      void this.failed.then(reject);
      this.worker.once("message", resolve);
    });
  }

  /** A job that is still running dies with the thread that traces it. */
  async close(): Promise<void> {
    // Ending a thread while it loads a native module aborts the whole process.
    await this.loaded;
    void this.worker.terminate();
  }

  private async passOnQuestion(ask: Ask, key: string, question: Question | undefined): Promise<void> {
    this.questions.get(key)?.abort();
    this.questions.delete(key);
    if (!question) return;
    const withdrawal = new AbortController();
    this.questions.set(key, withdrawal);
    const decision = await ask(question, withdrawal.signal);
    if (withdrawal.signal.aborted) return;
    this.questions.delete(key);
    this.send({ type: "answer", key, decision });
  }

  private send(request: GateRequest): void {
    this.worker.postMessage(request);
  }
}
