import {
  CLONE_THREAD,
  ERRNO,
  PTRACE_EVENT_EXEC,
  PTRACE_EVENT_EXIT,
  PTRACE_EVENT_SECCOMP,
  PTRACE_EVENT_STOP,
  SIGNAL,
} from "@/collectors/linux/constants";
import { syscall } from "@/collectors/linux/libc";
import { forgetMemoryFile } from "@/collectors/linux/memory-file";
import { Tracee } from "@/collectors/linux/tracee";
import { Waiter, type Stop } from "@/collectors/linux/wait";
import { uptimeMs } from "@/lib/node/system/clock";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import type { Launch } from "./launch";

const STOP_SIGNALS: number[] = [SIGNAL.SIGSTOP, SIGNAL.SIGTSTP, SIGNAL.SIGTTIN, SIGNAL.SIGTTOU];
const ORPHAN_PATIENCE_MS = 2000;

export interface TracerHooks {
  /** A signal is being delivered to the job's main process. */
  signalled(signal: number): void;
  /** Job control has stopped the job's main process. */
  suspended(): void;
}

/** Answers the ptrace stops of the job's threads, which tell of forks, execs, exits and signals. */
export class Tracer {
  /** Nothing is left to wait for. */
  isFinished = false;
  private readonly waiter = new Waiter();
  private readonly stops = new Map<number, Stop>();
  /** Those that may have missed a signal since the last chores. */
  private readonly lateStoppers = new Set<Thread>();

  constructor(
    private readonly gate: Gate,
    private readonly launch: Launch,
    private readonly hooks: TracerHooks,
  ) {}

  /**
   * Takes in every change before it answers any. The kernel always reports its newest tracee first, so busy
   * children would otherwise starve their parents.
   */
  handleChanges(): void {
    const { waiter, stops, gate } = this;
    let tid: number;
    while ((tid = waiter.next()) > 0) {
      if (waiter.hasEnded) this.onEnd(tid);
      else stops.set(tid, waiter.stop);
    }
    this.isFinished = tid === -ERRNO.ECHILD;
    for (const [stopped, stop] of stops) {
      // A paused job's stops are kept, so each thread stays where it is. One that has been killed is still let go.
      if (gate.lifecycle.isPaused && stop.event !== PTRACE_EVENT_EXIT) continue;
      stops.delete(stopped);
      const thread = gate.table.threads.get(stopped);
      if (!thread) gate.table.unclaimed.set(stopped, { since: uptimeMs(), ended: false });
      if (gate.lifecycle.isKilling) this.finishOff(thread ?? new Tracee(stopped), stop);
      else if (thread) this.onStop(thread, stop);
    }
  }

  /** The chores that need doing only now and then. */
  tend(): void {
    const { table, lifecycle } = this.gate;
    for (const thread of this.lateStoppers) thread.interrupt();
    this.lateStoppers.clear();
    // A new thread stays unclaimed when its parent was killed in mid-fork and so never reported the fork event.
    for (const [tid, { since, ended }] of table.unclaimed) {
      if (uptimeMs() - since < ORPHAN_PATIENCE_MS) continue;
      table.unclaimed.delete(tid);
      if (!ended) lifecycle.adopt(tid).carryOn();
    }
  }

  private finishOff(tracee: Tracee, { event }: Stop): void {
    if (event === PTRACE_EVENT_EXIT) this.gate.lifecycle.exiting(tracee.tid);
    syscall("tkill", tracee.tid, SIGNAL.SIGKILL);
    tracee.resume();
  }

  private onStop(thread: Thread, { event, signal, isSyscall }: Stop): void {
    const { gate } = this;
    const { lifecycle } = gate;
    thread.isTraced = true;
    if (gate.confinement.emulatedKernel && event !== PTRACE_EVENT_STOP) this.lateStoppers.add(thread);
    const isSignal = event === 0 && !isSyscall;
    if (!lifecycle.hasStarted && this.launch.handlesStop(thread, event, isSignal ? signal : 0))
      return this.resume(thread);
    if (event === PTRACE_EVENT_SECCOMP) return this.onCall(thread);
    if (isSignal || event === PTRACE_EVENT_STOP) gate.notifications?.repair(thread);
    if (isSignal) return this.onSignal(thread, signal);
    if (event === PTRACE_EVENT_STOP && STOP_SIGNALS.includes(signal) && !thread.isLeaving) {
      thread.stayStopped();
      if (thread.tid === lifecycle.main?.pid && signal !== SIGNAL.SIGSTOP) this.hooks.suspended();
      return;
    }
    if (event === 0) this.onStep(thread);
    else if (event === PTRACE_EVENT_EXEC) this.onExec(thread);
    else if (event === PTRACE_EVENT_EXIT) lifecycle.exiting(thread.tid);
    else if (event !== PTRACE_EVENT_STOP) this.onFork(thread);
    this.resume(thread);
  }

  private resume(thread: Thread, signal = 0): void {
    this.gate.lifecycle.stopIfDue();
    thread.carryOn(signal);
  }

  private onCall(thread: Thread): void {
    if (!thread.loadCall("filter")) return;
    if (!this.gate.notifications) return this.gate.dispatcher.serve(thread);
    // The job's own filter asked for a tracer. This is the kernel's answer when there is none.
    thread.answerCall(-ERRNO.ENOSYS);
    this.resume(thread);
  }

  private onStep(thread: Thread): void {
    const { stepper } = thread;
    if (!thread.loadCall("step")) return;
    if (thread.callResult !== undefined) {
      thread.returned(thread.callResult);
      stepper?.returned(thread.callResult);
      if (stepper?.isOver) thread.stepper = undefined;
    } else if (!thread.owed?.call.isSameCall(thread)) {
      thread.lastAnswer = undefined;
      thread.mayBlock = false;
      thread.cancelOwedProceed();
      stepper?.entering();
    } else thread.rewriteOwedCall();
  }

  private onSignal(thread: Thread, signal: number): void {
    const { main } = this.gate.lifecycle;
    if (main && thread.process === main) this.hooks.signalled(signal);
    // Ctrl-C reaches the wrappers too, and their death would take the job with it before it could react.
    const isSpared = main !== undefined && !thread.process && signal !== SIGNAL.SIGCHLD;
    this.resume(thread, isSpared ? 0 : signal);
  }

  private onFork(thread: Thread): void {
    const { table, lifecycle } = this.gate;
    const tid = thread.eventMessage();
    const early = table.unclaimed.get(tid);
    table.unclaimed.delete(tid);
    table.forking.delete(thread);
    if (tid === 0 || early?.ended || table.threads.has(tid)) return;
    const { process, cloneFlags } = thread;
    const isThread = (cloneFlags & CLONE_THREAD) !== 0;
    const child = table.addThread(
      tid,
      process && !isThread ? lifecycle.spawned(tid, process, cloneFlags) : process,
    );
    child.hasNeedlessExitStop = !isThread && process === lifecycle.main;
    if (early) child.carryOn();
  }

  private onExec(leader: Thread): void {
    const { table, lifecycle, dispatcher } = this.gate;
    forgetMemoryFile();
    // A thread that execs takes its leader's id, and its old id never reports an exit.
    const caller = table.threads.get(leader.eventMessage()) ?? leader;
    const { afterExec } = caller;
    for (const thread of new Set([leader, caller])) {
      dispatcher.drop(thread);
      thread.afterExec = thread.afterCall = thread.stepper = thread.owed = undefined;
      thread.finishCall();
    }
    if (caller !== leader) table.removeThread(caller);
    afterExec?.();
    if (leader.process) lifecycle.hasStarted = true;
  }

  /** An end is handled at once: from now on its id may be given to another process. */
  private onEnd(tid: number): void {
    const { table, lifecycle } = this.gate;
    forgetMemoryFile();
    this.stops.delete(tid);
    const thread = table.threads.get(tid);
    if (thread) lifecycle.ended(thread, this.waiter.ending, this.waiter.usage);
    else table.unclaimed.set(tid, { since: uptimeMs(), ended: true });
    if (tid === this.launch.pid) lifecycle.rootEnded(this.waiter.ending);
  }
}
