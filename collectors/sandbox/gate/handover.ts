import { close } from "@/collectors/linux/files";
import { readStat } from "@/collectors/linux/proc/stat";
import { HANDOVER_CALL, type SeccompListener } from "@/collectors/linux/seccomp-listener";
import type { Thread } from "./processes";
import type { Handover } from "./reply";

/** A thread in one of these states is in a ptrace stop, or dead. Either way it is no longer making the call. */
const OUT_OF_THE_CALL = /^[tZX]$/;

/** The same for a call and its restart. */
const keyOf = (thread: Thread): string =>
  [thread.callNumber, ...[0, 1, 2].map((index) => thread.long(index))].join();

/**
 * Gives a thread that is stopped in `open` a descriptor that the gate has opened. The call is turned into one
 * that the filter passes to the listener, whose answer becomes the result of the `open`.
 */
export function handOver(
  listener: SeccompListener,
  thread: Thread,
  reply: Handover,
  resume: () => void,
): void {
  const [callNumber, key] = [thread.callNumber, keyOf(thread)];
  thread.replaceCall(HANDOVER_CALL);
  resume();
  const serve = (): boolean => listener.handOver(thread.tid, reply.descriptor, reply.closeOnExec);
  let isServed = serve();
  while (!isServed && !OUT_OF_THE_CALL.test(readStat(thread.tid)?.state ?? "X"))
    isServed = listener.hasNotification() && serve();
  if (isServed) return close(reply.descriptor);
  // A signal came first. The file is open already, and perhaps newly made, so the restarted call gets this one.
  thread.interruptedOpens.set(key, reply);
  thread.atNextStop = () => thread.restartCall(HANDOVER_CALL, callNumber);
}

/** What was opened for this very call before a signal interrupted it. */
export function takeInterrupted(thread: Thread): Handover | undefined {
  if (thread.interruptedOpens.size === 0) return undefined;
  const key = keyOf(thread);
  const reply = thread.interruptedOpens.get(key);
  thread.interruptedOpens.delete(key);
  return reply;
}
