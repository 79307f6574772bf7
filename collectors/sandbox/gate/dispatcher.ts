import { ERRNO, SIGNAL } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { messageOf } from "@/lib/node/system/errors";
import { Unanswered } from "./approvals";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import { answer, fail, PROCEED, type Reply, type Waiting } from "./reply";
import { BY_PTRACE, type Transport } from "./transport";
import { handleCall } from "./traps";

/** With these a person asks a program to end, so they interrupt even a call that waits for a reviewer. */
const ENDING_SIGNALS = [SIGNAL.SIGHUP, SIGNAL.SIGINT, SIGNAL.SIGQUIT, SIGNAL.SIGTERM].reduce(
  (mask, signal) => mask | (1n << BigInt(signal - 1)),
  0n,
);

/** Has each call judged, and sees that it gets its reply. Nothing in here may block: the whole job would wait. */
export class Dispatcher {
  /** A call can be held for any length of time, while the job's other threads go on. */
  private readonly held = new Map<Thread, Waiting>();

  constructor(private readonly gate: Gate) {}

  /** Whether a held call could be ready at any moment. */
  get holdsCalls(): boolean {
    if (this.held.size > 0) for (const { isPatient } of this.held.values()) if (!isPatient) return true;
    return false;
  }

  private get transport(): Transport {
    return this.gate.notifications ?? BY_PTRACE;
  }

  /** For a thread that waits in its loaded call. */
  serve(thread: Thread): void {
    this.apply(thread, this.judge(thread, true));
  }

  private judge(thread: Thread, isNew: boolean): Reply {
    const { gate } = this;
    try {
      if (isNew) thread.finishCall();
      gate.staged?.settle();
      // A job that is about to be stopped for what it wrote must not get one more call in.
      return thread.process && !gate.recorder.cause
        ? handleCall(gate, thread, thread.process)
        : fail(ERRNO.EACCES);
    } catch (error) {
      if (error instanceof Unanswered) {
        const retry = (): number | undefined => (gate.approvals?.isWaiting(error.key) ? undefined : 0);
        const finish = (): Reply => this.judge(thread, false);
        return { action: "wait", retry, finish, progress: () => undefined, isPatient: true };
      }
      const { recorder } = gate;
      recorder.degrade({ id: "gate_error", message: `The gate could not judge a call: ${messageOf(error)}` });
      return recorder.enforcing ? fail(ERRNO.EACCES) : PROCEED;
    }
  }

  retryHeldCalls(): void {
    for (const [thread, waiting] of this.held) {
      if (!this.transport.isAwaited(thread)) {
        this.drop(thread);
        continue;
      }
      const result = waiting.retry();
      if (result !== undefined) {
        this.drop(thread);
        this.apply(thread, (waiting.finish ?? answer)(result));
      } else if (thread.isLeaving)
        this.cutShort(thread, waiting, () => this.gate.notifications?.restart(thread));
    }
  }

  interruptSignalledCalls(): void {
    for (const [thread, waiting] of this.held) {
      const signals = thread.waitingSignals();
      if (signals === 0n) continue;
      this.cutShort(thread, waiting, () => {
        const mayRestart = waiting.isPatient && (signals & ENDING_SIGNALS) === 0n;
        if (!mayRestart || !this.gate.notifications?.restart(thread)) this.transport.interrupt(thread);
      });
    }
  }

  /** Stops holding the thread's call, if it has one. */
  drop(thread: Thread): void {
    this.held.get(thread)?.release?.();
    this.held.delete(thread);
  }

  /** A call that has done part of its work returns that. Any other is left to `otherwise`. */
  private cutShort(thread: Thread, waiting: Waiting, otherwise: () => void): void {
    const result = waiting.progress();
    this.drop(thread);
    if (result === undefined) otherwise();
    else this.apply(thread, answer(result));
  }

  private apply(thread: Thread, reply: Reply): void {
    if (reply.action === "wait") this.held.set(thread, reply);
    // A job that is stopped dies in its call, which therefore never happens.
    if (!this.gate.lifecycle.stopIfDue()) {
      if (reply.action !== "wait") this.transport.reply(thread, reply);
    } else if (reply.action === "hand over") close(reply.descriptor);
  }
}
