import { ERRNO } from "@/collectors/linux/constants";
import type { Thread } from "./job-thread";
import type { FinalReply } from "./reply";

/** How the gate's reply reaches a thread that waits in a call. */
export interface Transport {
  reply(thread: Thread, reply: FinalReply): void;
  /** Whether a thread whose call is held is still there to take the reply. */
  isAwaited(thread: Thread): boolean;
  /** Ends a held call as a signal ends one that blocks in the kernel. */
  interrupt(thread: Thread): void;
}

/**
 * For where the filter can have no listener, as under gVisor: each call is a ptrace stop. That is several times
 * slower, the gate cannot hand files over, and the job cannot trace its own processes.
 */
export const BY_PTRACE: Transport = {
  reply(thread, reply) {
    if (reply.action === "proceed") thread.afterCall = reply.afterwards;
    else thread.answerCall(reply.action === "answer" ? reply.result : -ERRNO.ENOSYS);
    thread.carryOn();
  },
  isAwaited: () => true,
  interrupt(thread) {
    const { callNumber } = thread;
    thread.afterCall = () => thread.interruptCall(callNumber);
    thread.answerCall(-ERRNO.EINTR);
    thread.carryOn();
  },
};
