import type { Socket } from "@/collectors/linux/socket";
import { uptimeMs } from "@/lib/node/system/clock";
import { answer, type Reply, type Waiting } from "../reply";

/**
 * Makes a blocking call in steps that do not block, so that the rest of the job runs meanwhile.
 * `timedOut` is the result once the socket's own time limit has passed.
 */
export function untilDone(
  socket: Socket,
  step: Waiting["retry"],
  timedOut: number,
  progress: Waiting["progress"] = () => undefined,
): Reply {
  const first = step();
  if (first !== undefined) return answer(first);
  const deadline = uptimeMs() + socket.sendTimeoutMs;
  return {
    action: "wait",
    retry: () => step() ?? (uptimeMs() < deadline ? undefined : (progress() ?? timedOut)),
    progress,
  };
}
