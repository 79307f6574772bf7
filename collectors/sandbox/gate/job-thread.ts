import { ERRNO } from "@/collectors/linux/constants";
import { forgetMemoryFile } from "@/collectors/linux/memory-file";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { NotificationId } from "@/collectors/linux/seccomp-listener";
import type { SystemCall } from "@/collectors/linux/system-call";
import type { Transfer } from "@/collectors/linux/thread-memory";
import { Tracee } from "@/collectors/linux/tracee";
import type { JobProcess } from "./processes";
import type { FinalReply } from "./reply";

/** Sees every call of a thread, not only those that the filter stops, for as long as it needs to. */
export interface Stepper {
  entering(): void;
  returned(result: number): void;
  readonly isOver: boolean;
}

/** The reply for a call that the thread is going to make again. */
interface OwedReply {
  call: SystemCall;
  reply: FinalReply;
}

export class Thread extends Tracee {
  /** Undefined for the launcher's wrappers, which are traced but are not the job. */
  process: JobProcess | undefined;
  /** Its id in the job's PID namespace, once that has been looked up. */
  innerTid: number | undefined;
  /** The flags of the fork or clone that it is making. */
  cloneFlags = 0;
  /** Called when its exec has succeeded. */
  afterExec: (() => void) | undefined;
  /** Called when its current call returns. */
  afterCall: ((result: number) => void) | undefined;
  stepper: Stepper | undefined;
  /** It stops at each entry to a call, and at each return. */
  isStepping = false;
  /** It has inherited the main process's stop before exit, which it has no use for. */
  hasNeedlessExitStop = false;

  // What notifications.ts keeps about its latest call.
  readonly notification = new NotificationId();
  /** The call can really wait, so a signal must interrupt it. */
  mayBlock = false;
  lastAnswer: number | undefined;
  missedBefore = 0;
  doubtfulAnswer: OwedReply | undefined;
  owed: OwedReply | undefined;

  // What debuggees.ts keeps.
  /** By the gate. */
  isTraced = true;
  /** The gate detaches at its next stop. */
  isLeaving = false;
  /** A tracer in the job is about to attach, so the gate must not. */
  isPromised = false;

  private whenOver: (() => void)[] | undefined;

  /** Runs `hook` once its present call is known to be over: at its next call, or at its end. That costs no stop. */
  onceOver(hook: () => void): void {
    (this.whenOver ??= []).push(hook);
  }

  /** Its previous call is over. Where the gate could not see the result, the call is taken to have succeeded. */
  finishCall(): void {
    const hooks = this.whenOver;
    this.whenOver = undefined;
    hooks?.forEach((hook) => hook());
    if (!this.isStepping) this.returned(0);
  }

  returned(result: number): void {
    const { afterCall } = this;
    this.afterCall = undefined;
    afterCall?.(result);
  }

  /** A call that was let through on what the thread held then must be judged afresh once other code has run. */
  cancelOwedProceed(): void {
    const reply = this.owed?.reply;
    if (reply?.action !== "proceed") return;
    this.owed = undefined;
    reply.afterwards?.(-ERRNO.ERESTARTNOINTR);
  }

  /** For a thread that is entering the call that it is owed a reply for. */
  rewriteOwedCall(): void {
    const { owed } = this;
    if (owed?.reply.action !== "proceed" || !owed.reply.rewrite) return;
    owed.reply.rewrite();
    owed.reply = { ...owed.reply, rewrite: undefined };
    if (this.loadCall("step")) owed.call.copyCall(this);
  }

  /** Ends its ptrace stop. */
  carryOn(signal = 0): void {
    if (this.isLeaving) return this.leave(signal);
    if (this.hasNeedlessExitStop) this.setStopsAtExit((this.hasNeedlessExitStop = false));
    this.isStepping = (this.afterCall ?? this.stepper ?? this.owed) !== undefined;
    if (this.isStepping) this.step(signal);
    else this.resume(signal);
  }

  /** A bit for each signal that it would take if its call ended. */
  waitingSignals(): bigint {
    const status = readProcText(`${this.tid}/status`) ?? "";
    const mask = (name: string): bigint => BigInt(`0x${fieldOf(status, name) ?? "0"}`);
    return (mask("SigPnd") | mask("ShdPnd")) & ~mask("SigBlk");
  }

  /** The id of a thread that the gate does not trace can pass to another process at any time. */
  protected override transfer(
    call: Transfer,
    local: Buffer,
    offset: number,
    remote: number,
    length: number,
  ): number {
    if (!this.isTraced) {
      if (!this.process?.lifeline?.holdsItsId) return -ERRNO.ESRCH;
      // Nor is the gate told when such a thread's exec replaces its memory.
      forgetMemoryFile();
    }
    return super.transfer(call, local, offset, remote, length);
  }

  private leave(signal: number): void {
    this.cancelOwedProceed();
    this.stepper = undefined;
    this.isLeaving = this.isStepping = false;
    this.isTraced = !this.detach(signal);
  }
}
