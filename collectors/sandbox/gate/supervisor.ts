import { receiveMessageOnPort, type MessagePort } from "node:worker_threads";
import { Poller } from "@/collectors/linux/poller";
import type { RoutineAttempt } from "@/collectors/recorder/routine";
import type { Observation } from "@/lib/events/types";
import { uptimeMs } from "@/lib/node/system/clock";
import { Gate } from "./gate";
import { Launch } from "./launch";
import type { GateReport, GateRequest, GateSettings, JobEnd } from "./settings";
import { Tracer } from "./tracer";

const TICK_MS = 50;
/** While a call is held, or the last processes are dying. */
const SHORT_TICK_MS = 1;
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
  private events: (Observation | RoutineAttempt)[] = [];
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
      ask: (key, question) => {
        // The reviewer is shown what led up to it.
        this.sendEvents();
        this.report({ type: "question", key, question });
      },
      catchUp: () => this.obeyRequests(),
    });
  }

  run(): void {
    const { gate, due } = this;
    const { lifecycle, dispatcher } = gate;
    const poller = new Poller();
    const launch = new Launch(gate, this.settings);
    const tracer = new Tracer(gate, launch, {
      signalled: (signal) => this.signalsPassedOn.delete(signal) || this.signalSeenAt.set(signal, Date.now()),
      suspended: () => this.report({ type: "suspended" }),
    });
    while (!(tracer.isFinished && gate.debuggees.areAllGone)) {
      const now = uptimeMs();
      if (now >= due.tick) this.tick(now, tracer);
      else if (this.events.length >= EVENTS_PER_BATCH) this.sendEvents();
      if (!lifecycle.main) launch.useWait();
      const isServing = !lifecycle.isPaused && !lifecycle.isKilling;
      if (isServing && dispatcher.holdsCalls && now >= due.retry) {
        due.retry = now + SHORT_TICK_MS / 2;
        dispatcher.retryHeldCalls();
      }
      const isHasty = tracer.isFinished || (isServing && dispatcher.holdsCalls);
      const notifications = isServing ? gate.notifications : undefined;
      poller.wait(notifications?.listener.descriptor ?? -1, isHasty ? SHORT_TICK_MS : TICK_MS);
      if (poller.hasChange) tracer.handleChanges();
      const caller = poller.hasInput && !lifecycle.isKilling ? notifications?.receive() : undefined;
      if (caller) dispatcher.serve(caller);
    }

    gate.staged?.settle();
    gate.files.protection.report(gate.recorder);
    gate.recorder.flushAll();
    this.sendEvents();
    this.report({ type: "ended", end: this.describeEnd(launch) });
  }

  private describeEnd(launch: Launch): JobEnd {
    const { hasStarted, ending, usage } = this.gate.lifecycle;
    const end = {
      usage: { ...usage, peakProcesses: this.gate.table.peakProcesses },
      madeEveryWrite: this.gate.opensFiles,
    };
    return hasStarted ? { ...end, ending } : { ...end, failure: launch.failure };
  }

  private tick(now: number, tracer: Tracer): void {
    const { gate } = this;
    this.due.tick = now + TICK_MS / 2;
    this.obeyRequests();
    this.passOnSignals();
    // For the stops that were kept during a pause.
    tracer.handleChanges();
    if (!gate.lifecycle.isPaused) {
      tracer.tend();
      gate.debuggees.review();
      gate.staged?.settle();
      if (gate.approvals && !gate.lifecycle.stopIfDue()) gate.dispatcher.retryHeldCalls();
      if (!gate.lifecycle.stopIfDue()) gate.dispatcher.interruptSignalledCalls();
      gate.approvals?.withdrawAbandoned();
    }
    if (now >= this.due.paths) {
      this.due.paths = now + PATH_CACHE_MS;
      gate.paths.forget();
      gate.paths.folders.closeTables();
      gate.broker?.umasks.forget();
      gate.listeners.forget();
    }
    gate.notifications?.listener.sharedCore.releaseSelf();
    gate.recorder.flushDue();
    this.sendEvents();
    const pids = gate.lifecycle.hasStarted ? [...gate.table.processes.keys()] : [];
    if (String(pids) !== this.reportedPids) this.report({ type: "processes", pids });
    this.reportedPids = String(pids);
  }

  private obeyRequests(): void {
    for (let got; (got = receiveMessageOnPort(this.port));) {
      const request = got.message as GateRequest;
      if (request.type === "stop") this.gate.lifecycle.killAll();
      else if (request.type === "pause") this.setPaused(request.isPaused);
      else if (request.type === "answer") this.gate.approvals?.settle(request.key, request.decision);
      else if (request.type === "names") this.gate.names.learn(request.host, request.addresses);
      else this.signalAskedAt.set(request.signal, request.receivedAt);
    }
  }

  private setPaused(isPaused: boolean): void {
    this.gate.lifecycle.setPaused(isPaused);
    this.report({ type: "pause" });
  }

  /** Goes by when the collector got the signal: after Ctrl-Z, this thread hears of it only once it is resumed. */
  private passOnSignals(): void {
    const { main, ending, hasStarted } = this.gate.lifecycle;
    if (!main || !hasStarted || ending) return;
    for (const [signal, askedAt] of this.signalAskedAt) {
      if (Date.now() - askedAt < TICK_MS / 2) continue;
      this.signalAskedAt.delete(signal);
      const seenAt = this.signalSeenAt.get(signal) ?? -Infinity;
      this.signalSeenAt.delete(signal);
      if (seenAt >= askedAt - SAME_SIGNAL_MS) continue;
      this.signalsPassedOn.add(signal);
      main.signal(signal);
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
