import { receiveMessageOnPort, type MessagePort } from "node:worker_threads";
import { keepOnlyTracing } from "@/collectors/linux/capabilities";
import { errnoName, signalName } from "@/collectors/linux/constants";
import { syscall } from "@/collectors/linux/libc";
import { Ticker } from "@/collectors/linux/ticker";
import type { Observation } from "@/lib/events/types";
import { EXIT } from "@/lib/node/system/exit-status";
import { startLauncher, type Launcher } from "../launcher/start";
import { Gate } from "./gate";
import type { GateReport, GateRequest, GateSettings, JobEnd } from "./settings";
import { Tracer } from "./tracer";
import { tracingFilter } from "./traps";

const TICK_MS = 50;
/** While a call that the gate is making for the job has yet to finish. */
const WAITING_TICK_MS = 1;
/** How long a folder or listener that something outside the job has replaced can be mistaken for the old one. */
const PATH_CACHE_MS = 1000;
/** A terminal signals the collector and the job within this time of each other. */
const SAME_SIGNAL_MS = 1000;
const EVENTS_PER_BATCH = 256;
/** Beyond this the job waits for its events to be written, so that memory stays flat and none is lost. */
const MAX_BACKLOG = 8;

/** Runs one job under the gate, on a thread of its own, and keeps the main thread informed. */
export class Supervisor {
  private readonly gate: Gate;
  private readonly tracer: Tracer;
  private events: Observation[] = [];
  private reportedPids = "";
  private readonly signalSeenAt = new Map<number, number>();
  private readonly signalAskedAt = new Map<number, number>();
  /** Sent from here, and not yet delivered. */
  private readonly signalsPassedOn = new Set<number>();
  private readonly due = { retry: 0, tick: 0, paths: 0 };

  constructor(
    private readonly settings: GateSettings,
    private readonly port: MessagePort,
  ) {
    this.gate = new Gate(settings, {
      emit: (event) => this.events.push(event),
      claim: (claim) => this.report({ type: "claim", claim }),
      catchUp: () => this.obeyRequests(),
    });
    this.tracer = new Tracer(this.gate, {
      signalled: (signal) => this.signalsPassedOn.delete(signal) || this.signalSeenAt.set(signal, Date.now()),
      suspended: () => this.report({ type: "suspended" }),
    });
  }

  run(): void {
    const { starter, launch, mode } = this.settings;
    const filter = tracingFilter(this.settings.confinement.emulatedKernel).toString("base64");
    const launcher = startLauncher(starter, {
      ...launch,
      filter,
      wantsListener: this.gate.broker !== undefined,
    });
    const seized = this.gate.table.addThread(launcher.pid, undefined).seize("with offspring");
    if (seized < 0) this.tracer.killAll();
    else launcher.release();
    if (mode === "enforce") keepOnlyTracing();

    const ticker = new Ticker();
    do {
      const now = performance.now();
      if (now >= this.due.tick) this.tick(now);
      else if (this.events.length >= EVENTS_PER_BATCH) this.sendEvents();
      if (this.tracer.hasWaitingCalls && now >= this.due.retry) {
        this.due.retry = now + WAITING_TICK_MS / 2;
        this.tracer.retryWaitingCalls();
      }
      ticker.every(this.tracer.hasWaitingCalls ? WAITING_TICK_MS : TICK_MS);
    } while (this.tracer.next());
    ticker.stop();

    this.gate.staged?.settle();
    this.gate.files.protection.report(this.gate.recorder);
    this.gate.recorder.flushAll();
    this.sendEvents();
    this.report({ type: "ended", end: this.describeEnd(launcher, seized) });
  }

  private describeEnd(launcher: Launcher, seized: number): JobEnd {
    const { hasStarted, ending, wrapperEnding, usage } = this.tracer.lifecycle;
    const end = {
      usage: { ...usage, peakProcesses: this.gate.table.peakProcesses },
      madeEveryWrite: !!this.gate.listener,
    };
    const failure = launcher.finish();
    if (hasStarted) return { ...end, ending };
    const { signal, exitCode } = ending ?? wrapperEnding ?? {};
    const message =
      seized < 0
        ? `the job cannot be traced: ptrace gave ${errnoName(-seized)}`
        : `the launcher ended before the job began (${signal ? signalName(signal) : `status ${exitCode}`})`;
    return { ...end, failure: failure ?? { message, status: EXIT.collectorFailed } };
  }

  private tick(now: number): void {
    this.due.tick = now + TICK_MS / 2;
    this.obeyRequests();
    this.passOnSignals();
    this.tracer.tend();
    if (now >= this.due.paths) {
      this.due.paths = now + PATH_CACHE_MS;
      this.gate.paths.forget();
      this.gate.listeners.forget();
    }
    this.gate.recorder.flushDue();
    this.sendEvents();
    const pids = this.tracer.lifecycle.hasStarted ? [...this.gate.table.processes.keys()] : [];
    if (String(pids) !== this.reportedPids) this.report({ type: "processes", pids });
    this.reportedPids = String(pids);
  }

  private obeyRequests(): void {
    for (let got; (got = receiveMessageOnPort(this.port));) {
      const request = got.message as GateRequest;
      if (request.type === "stop") this.tracer.killAll();
      else if (request.type === "pause") this.setPaused(request.isPaused);
      else if (request.type === "names") this.gate.names.learn(request.host, request.addresses);
      else this.signalAskedAt.set(request.signal, request.receivedAt);
    }
  }

  private setPaused(isPaused: boolean): void {
    this.tracer.setPaused(isPaused);
    this.report({ type: "pause" });
  }

  /** Goes by when the collector got the signal: after Ctrl-Z, this thread hears of it only once it is resumed. */
  private passOnSignals(): void {
    const { main, ending, hasStarted } = this.tracer.lifecycle;
    if (!main || !hasStarted || ending) return;
    for (const [signal, askedAt] of this.signalAskedAt) {
      if (Date.now() - askedAt < TICK_MS / 2) continue;
      this.signalAskedAt.delete(signal);
      const seenAt = this.signalSeenAt.get(signal) ?? -Infinity;
      this.signalSeenAt.delete(signal);
      if (seenAt >= askedAt - SAME_SIGNAL_MS) continue;
      this.signalsPassedOn.add(signal);
      syscall("kill", main.pid, signal);
    }
  }

  private sendEvents(): void {
    if (this.events.length === 0) return;
    const { backlog } = this.settings;
    Atomics.add(backlog, 0, 1);
    this.report({ type: "events", events: this.events });
    this.events = [];
    for (let size; (size = Atomics.load(backlog, 0)) > MAX_BACKLOG;) Atomics.wait(backlog, 0, size);
  }

  private report(report: GateReport): void {
    this.port.postMessage(report);
  }
}
