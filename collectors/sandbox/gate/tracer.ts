import {
  CLONE_FILES,
  CLONE_THREAD,
  ERRNO,
  PTRACE_EVENT_EXEC,
  PTRACE_EVENT_EXIT,
  PTRACE_EVENT_SECCOMP,
  PTRACE_EVENT_STOP,
  SIGNAL,
} from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { forgetMemoryFile } from "@/collectors/linux/memory-file";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { Tracee } from "@/collectors/linux/tracee";
import { type Ending, type Stop, type Usage } from "@/collectors/linux/wait";
import { messageOf } from "@/lib/node/system/errors";
import type { Gate } from "./gate";
import { handOver, takeInterrupted } from "./handover";
import { Lifecycle } from "./lifecycle";
import type { JobProcess, Thread } from "./processes";
import { answer, fail, PROCEED, type Reply } from "./reply";
import { StopQueue } from "./stop-queue";
import { handleCall } from "./traps";

const STOP_SIGNALS: number[] = [SIGNAL.SIGSTOP, SIGNAL.SIGTSTP, SIGNAL.SIGTTIN, SIGNAL.SIGTTOU];
const ORPHAN_PATIENCE_MS = 2000;

export interface TracerHooks {
  /** A signal is being delivered to the job's main process. */
  signalled(signal: number): void;
  /** Job control has stopped the job's main process. */
  suspended(): void;
}

/** Answers every stop of every traced thread. Nothing in here may block: the whole job would wait. */
export class Tracer {
  readonly lifecycle: Lifecycle;
  private readonly stops: StopQueue;
  /** New threads that stopped or ended before their creator's fork event said whose they are. */
  private readonly unclaimed = new Map<number, { since: number; ended: boolean }>();
  private readonly waiting = new Map<Thread, number>();
  /** Those that may have missed a signal since the last chores. */
  private readonly lateStoppers = new Set<Thread>();
  private isKilling = false;

  constructor(
    private readonly gate: Gate,
    private readonly hooks: TracerHooks,
  ) {
    this.lifecycle = new Lifecycle(gate);
    this.stops = new StopQueue(this.onEnd.bind(this), gate.evaluator.context.cores);
  }

  get hasWaitingCalls(): boolean {
    return this.waiting.size > 0 && !this.stops.isHeld;
  }

  /** Handles the next change, or returns when a signal interrupts the wait. False once nothing is left. */
  next(): boolean {
    const [tid, stop] = this.stops.take(this.gate.table.taskCount > 1) ?? [];
    if (tid === undefined || !stop) return !this.stops.isFinished;
    const thread = this.gate.table.threads.get(tid);
    if (!thread) this.unclaimed.set(tid, { since: performance.now(), ended: false });
    if (this.isKilling) this.finishOff(thread ?? new Tracee(tid), stop);
    else if (thread) this.onStop(thread, stop);
    return true;
  }

  /** Whatever is stopped in a call dies there, so that call never happens. */
  killAll(): void {
    this.isKilling = true;
    this.stops.isHeld = false;
    if (!this.lifecycle.ending) this.lifecycle.wasCutShort = true;
    const { threads } = this.gate.table;
    const held = [...this.unclaimed].filter(([, { ended }]) => !ended).map(([tid]) => tid);
    for (const tid of [...threads.keys(), ...held]) syscall("tkill", tid, SIGNAL.SIGKILL);
  }

  /** No signal ends a ptrace stop, so a paused job cannot continue itself, and sees no SIGSTOP or SIGCONT. */
  setPaused(isPaused: boolean): void {
    this.stops.isHeld = isPaused && !this.isKilling;
    if (this.stops.isHeld) for (const thread of this.gate.table.threads.values()) thread.interrupt();
    for (const orphan of this.unclaimed.values()) orphan.since = performance.now();
  }

  retryWaitingCalls(): void {
    for (const thread of this.waiting.keys()) {
      const result = thread.waiting?.retry();
      if (result === undefined) continue;
      const finish = thread.waiting?.finish;
      this.stopWaiting(thread);
      // Other threads' calls have been loaded since this one's.
      if (finish) thread.loadCall("filter");
      this.apply(thread, (finish ?? answer)(result));
    }
  }

  /** The chores that need doing only now and then. */
  tend(): void {
    if (this.stops.isHeld) return;
    this.stops.reviewLoad();
    this.gate.listener?.refuseStrayCall();
    this.gate.staged?.settle();
    if (this.gate.recorder.cause && !this.isKilling) this.killAll();
    for (const thread of this.lateStoppers) thread.interrupt();
    this.lateStoppers.clear();
    for (const [thread, callNumber] of this.waiting) {
      if (!thread.hasSignalWaiting()) continue;
      const result = thread.waiting?.progress();
      this.stopWaiting(thread);
      if (result === undefined) thread.afterCall = () => thread.interruptCall(callNumber);
      this.apply(thread, { action: "answer", result: result ?? -ERRNO.EINTR });
    }
    // A new thread stays unclaimed when its parent was killed in mid-fork and so never reported the fork event.
    for (const [tid, { since, ended }] of this.unclaimed) {
      if (performance.now() - since < ORPHAN_PATIENCE_MS) continue;
      this.unclaimed.delete(tid);
      if (!ended) this.adopt(tid);
    }
  }

  private adopt(tid: number): void {
    const status = readProcText(`${tid}/status`) ?? "";
    const named = (field: string): JobProcess | undefined =>
      this.gate.table.processes.get(Number(fieldOf(status, field)));
    const creator = named("PPid") ?? this.lifecycle.main;
    const owner = named("Tgid") ?? (creator && this.lifecycle.spawned(tid, creator, CLONE_FILES));
    this.gate.table.addThread(tid, owner).resume();
  }

  private finishOff(tracee: Tracee, { event }: Stop): void {
    if (event === PTRACE_EVENT_EXIT) this.lifecycle.exiting(tracee.tid);
    syscall("tkill", tracee.tid, SIGNAL.SIGKILL);
    tracee.resume();
  }

  private onStop(thread: Thread, { event, signal: stopSignal, isSyscall }: Stop): void {
    thread.atNextStop?.();
    thread.atNextStop = undefined;
    if (this.gate.confinement.emulatedKernel && event !== PTRACE_EVENT_STOP) this.lateStoppers.add(thread);
    if (event === PTRACE_EVENT_SECCOMP) return this.onCall(thread);
    if (event === 0 && !isSyscall) return this.onSignal(thread, stopSignal);
    if (event === PTRACE_EVENT_STOP && STOP_SIGNALS.includes(stopSignal)) {
      thread.stayStopped();
      if (thread.tid === this.lifecycle.main?.pid && stopSignal !== SIGNAL.SIGSTOP) this.hooks.suspended();
      return;
    }
    if (event === 0) this.onStep(thread);
    else if (event === PTRACE_EVENT_EXEC) return this.onExec(thread);
    else if (event === PTRACE_EVENT_EXIT) this.onExiting(thread);
    else if (event !== PTRACE_EVENT_STOP) this.onFork(thread);
    this.resume(thread);
  }

  private onCall(thread: Thread): void {
    if (!thread.loadCall("filter") || !thread.isFiltered) return;
    if (this.lifecycle.isLaunchersOwnCall(thread)) return this.resume(thread);
    const process = thread.process ?? this.lifecycle.begin(thread);
    let reply: Reply;
    try {
      this.gate.staged?.settle();
      // The job is about to be stopped for what it wrote, and must not get one more call in.
      if (this.gate.recorder.cause) return this.apply(thread, fail(ERRNO.EACCES));
      reply = takeInterrupted(thread) ?? handleCall(this.gate, thread, process);
    } catch (error) {
      const { recorder } = this.gate;
      recorder.degrade({ id: "gate_error", message: `The gate could not judge a call: ${messageOf(error)}` });
      reply = recorder.enforcing ? fail(ERRNO.EACCES) : PROCEED;
    }
    this.apply(thread, reply);
  }

  private apply(thread: Thread, reply: Reply): void {
    if (reply.action === "wait") {
      thread.waiting = reply;
      this.waiting.set(thread, thread.callNumber);
      return;
    }
    const { listener } = this.gate;
    if (reply.action === "hand over")
      return listener && handOver(listener, thread, reply, () => this.resume(thread));
    if (reply.action === "answer") thread.answerCall(reply.result);
    else thread.afterCall = reply.afterwards;
    this.resume(thread);
  }

  private resume(thread: Thread, signal = 0): void {
    if (this.gate.recorder.cause && !this.isKilling) this.killAll();
    if (thread.afterCall || thread.stepper) thread.step(signal);
    else thread.resume(signal);
  }

  private onStep(thread: Thread): void {
    const { afterCall, stepper } = thread;
    if (!thread.loadCall("step")) return;
    if (!thread.isReturning) return stepper?.entering();
    thread.afterCall = undefined;
    afterCall?.(thread.callResult);
    stepper?.returned(thread.callResult);
    if (stepper?.isOver) thread.stepper = undefined;
  }

  private onSignal(thread: Thread, signal: number): void {
    const { main } = this.lifecycle;
    if (main && thread.process === main) this.hooks.signalled(signal);
    // Ctrl-C reaches the wrappers too, and their death would take the job with it before it could react.
    const isSpared = main !== undefined && !thread.process && signal !== SIGNAL.SIGCHLD;
    this.resume(thread, isSpared ? 0 : signal);
  }

  private onFork(thread: Thread): void {
    const tid = thread.eventMessage();
    const early = this.unclaimed.get(tid);
    this.unclaimed.delete(tid);
    this.gate.table.forking.delete(thread);
    if (tid === 0 || early?.ended || this.gate.table.threads.has(tid)) return;
    const { process, cloneFlags } = thread;
    const isThread = (cloneFlags & CLONE_THREAD) !== 0;
    const owner = process && !isThread ? this.lifecycle.spawned(tid, process, cloneFlags) : process;
    const child = this.gate.table.addThread(tid, owner);
    if (early) child.resume();
  }

  private onExec(leader: Thread): void {
    forgetMemoryFile();
    // A thread that execs takes its leader's id, and its old id never reports an exit.
    const caller = this.gate.table.threads.get(leader.eventMessage()) ?? leader;
    const { afterExec } = caller;
    if (caller !== leader) this.gate.table.removeThread(caller);
    leader.afterExec = leader.afterCall = leader.stepper = undefined;
    afterExec?.();
    this.lifecycle.executed(leader.process);
    this.resume(leader);
  }

  private onExiting(thread: Thread): void {
    this.abandonCall(thread);
    this.lifecycle.exiting(thread.tid);
  }

  private onEnd(tid: number, ending: Ending, usage: Usage): void {
    forgetMemoryFile();
    const thread = this.gate.table.threads.get(tid);
    if (!thread) return void this.unclaimed.set(tid, { since: performance.now(), ended: true });
    this.abandonCall(thread);
    this.gate.table.removeThread(thread);
    const wasMain = this.lifecycle.ended(thread, ending, usage);
    // Put the process's staged files in place before its parent learns of the exit and looks for them.
    this.gate.staged?.settle();
    if (wasMain) this.killAll();
  }

  private abandonCall(thread: Thread): void {
    this.stopWaiting(thread);
    this.gate.paths.endChange(thread);
    this.gate.table.forking.delete(thread);
    thread.afterCall = undefined;
    for (const { descriptor } of thread.interruptedOpens.values()) close(descriptor);
    thread.interruptedOpens.clear();
  }

  private stopWaiting(thread: Thread): void {
    thread.waiting?.release?.();
    thread.waiting = undefined;
    this.waiting.delete(thread);
  }
}
