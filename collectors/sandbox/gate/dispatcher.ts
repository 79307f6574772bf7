import { ERRNO } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { messageOf } from "@/lib/node/system/errors";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import { answer, fail, PROCEED, type Reply, type Waiting } from "./reply";
import { BY_PTRACE, type Transport } from "./transport";
import { handleCall } from "./traps";

/** Has each call judged, and sees that it gets its reply. Nothing in here may block: the whole job would wait. */
export class Dispatcher {
  /** A call can be held for any length of time, while the job's other threads go on. */
  private readonly held = new Map<Thread, Waiting>();

  constructor(private readonly gate: Gate) {}

  get holdsCalls(): boolean {
    return this.held.size > 0;
  }

  private get transport(): Transport {
    return this.gate.notifications ?? BY_PTRACE;
  }

  /** For a thread that waits in its loaded call. */
  serve(thread: Thread): void {
    const { gate } = this;
    let reply: Reply;
    try {
      thread.finishCall();
      gate.staged?.settle();
      // A job that is about to be stopped for what it wrote must not get one more call in.
      reply = thread.process && !gate.recorder.cause ? handleCall(gate, thread, thread.process) : fail(ERRNO.EACCES);
    } catch (error) {
      const { recorder } = gate;
      recorder.degrade({ id: "gate_error", message: `The gate could not judge a call: ${messageOf(error)}` });
      reply = recorder.enforcing ? fail(ERRNO.EACCES) : PROCEED;
    }
    this.apply(thread, reply);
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
      } else if (thread.isLeaving) this.cutShort(thread, waiting, () => this.gate.notifications?.restart(thread));
    }
  }

  interruptSignalledCalls(): void {
    for (const [thread, waiting] of this.held)
      if (thread.hasSignalWaiting()) this.cutShort(thread, waiting, () => this.transport.interrupt(thread));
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
