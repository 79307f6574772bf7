// The usual way in which the job's calls reach the gate: the filter passes each to its listener, and the thread
// waits for the reply. Once the gate has received a call, only SIGKILL ends that wait.
import { ERRNO } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { Registers } from "@/collectors/linux/registers";
import { NotificationId, SeccompListener } from "@/collectors/linux/seccomp-listener";
import { SystemCall } from "@/collectors/linux/system-call";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import { answer, type FinalReply, type Handover } from "./reply";
import type { Transport } from "./transport";
import { isTrapped } from "./traps";

export class Notifications implements Transport {
  readonly listener: SeccompListener;
  private readonly interrupted = new SystemCall();

  constructor(
    private readonly gate: Gate,
    descriptor: number,
  ) {
    this.listener = new SeccompListener(descriptor);
  }

  /** The thread of the next call, which is then its loaded call. Undefined when there is nothing to judge. */
  receive(): Thread | undefined {
    const { listener, gate } = this;
    const tid = listener.receive();
    if (tid === 0) return undefined;
    let thread = gate.table.threads.get(tid);
    if (!thread || thread.process?.lifeline) thread = gate.debuggees.recognise(tid);
    if (!thread) return this.refuseStray();
    listener.read(thread.notification, thread);

    const { doubtfulAnswer } = thread;
    if (doubtfulAnswer && thread.missedBefore === listener.missed) thread.owed = doubtfulAnswer;
    thread.missedBefore = listener.missed;
    thread.doubtfulAnswer = thread.lastAnswer = undefined;
    const { owed } = thread;
    if (!owed?.call.isSameCall(thread)) return thread;
    thread.owed = undefined;
    return void this.reply(thread, owed.reply);
  }

  reply(thread: Thread, reply: FinalReply): void {
    if (reply.action === "hand over") return this.handOver(thread, reply);
    const afterwards = reply.action === "proceed" ? reply.afterwards : undefined;
    // Only ptrace shows a call's result, and it can start to only from a stop. So the call is made again from one.
    const needsStop = reply.action === "proceed" && reply.rewrite !== undefined;
    if (needsStop || ((afterwards || thread.stepper) && !thread.isStepping)) {
      if (this.restart(thread))
        return void (thread.owed = { call: new SystemCall().copyCall(thread), reply });
      thread.stepper = undefined;
    }
    if (reply.action === "answer") return this.answer(thread, reply.result);
    thread.afterCall = afterwards;
    this.listener.proceed(thread.notification);
  }

  isAwaited(thread: Thread): boolean {
    return this.listener.isAwaited(thread.notification);
  }

  interrupt(thread: Thread): void {
    thread.mayBlock = true;
    // The kernel acts on this result only on its way to a signal or a stop. A lone thread is sure to get the signal.
    const isActedOn =
      thread.interrupt() || fieldOf(readProcText(`${thread.tid}/status`) ?? "", "Threads") === "1";
    this.listener.answer(thread.notification, isActedOn ? -ERRNO.ERESTARTSYS : -ERRNO.EINTR);
  }

  /** Has the thread stop, and then make its call again. False for a thread that the gate does not trace. */
  restart(thread: Thread): boolean {
    if (!thread.isTraced || !thread.interrupt()) return false;
    thread.mayBlock = false;
    this.listener.answer(thread.notification, -ERRNO.ERESTARTNOINTR);
    return true;
  }

  /**
   * For a thread that has stopped for a signal or an interrupt. If that came before the gate had received the
   * thread's call, the kernel would fail even a plain `open` with EINTR. The call is restarted instead.
   */
  repair(thread: Thread): void {
    const { interrupted } = this;
    const registers = Registers.of(thread.tid);
    if (!registers?.isInterrupted((address, length) => thread.readBytes(address, length))) return;
    registers.copyCallTo(interrupted);
    const isLatest = interrupted.isSameCall(thread);
    if (!isTrapped(interrupted) || (isLatest && thread.mayBlock)) return;
    registers.restartCall();
    if (!isLatest) return;
    thread.afterExec = undefined;
    // Before Linux 6.17 a signal that crosses a reply can also make the kernel drop that reply, though the gate has
    // made the call. That is what happened here if the next notification shows that none has been withdrawn.
    if (thread.lastAnswer !== undefined)
      thread.doubtfulAnswer = { call: new SystemCall().copyCall(thread), reply: answer(thread.lastAnswer) };
  }

  private answer(thread: Thread, result: number): void {
    thread.lastAnswer = result;
    thread.mayBlock = false;
    this.listener.answer(thread.notification, result);
  }

  private handOver(thread: Thread, { descriptor, closeOnExec }: Handover): void {
    const added = this.listener.addDescriptor(thread.notification, thread.tid, descriptor, closeOnExec);
    // First, or the job could close its copy and find the file still open for writing when it executes it.
    close(descriptor);
    this.answer(thread, added);
  }

  private refuseStray(): undefined {
    const id = new NotificationId();
    this.listener.read(id, new SystemCall());
    this.listener.answer(id, -ERRNO.EACCES);
  }
}
