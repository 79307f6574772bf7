import { AT_NO_AUTOMOUNT, ERRNO } from "@/collectors/linux/constants";
import type { SyscallName } from "@/collectors/linux/syscall-numbers";
import type { Call, Trap } from "../call";
import { PROCEED } from "../reply";

function withoutAutomountFlag(argument: number): Trap {
  return {
    when: { argument, hasAnyBit: AT_NO_AUTOMOUNT },
    handle({ thread }) {
      thread.setArgument(argument, BigInt(thread.int(argument) & ~AT_NO_AUTOMOUNT));
      return PROCEED;
    },
  };
}

/** Linux restarts a `connect` that the gate's own interrupt has cut short. gVisor would fail it. */
export function restartIfInterrupted(call: Call): void {
  const { thread } = call;
  const { callNumber } = thread;
  call.onReturn((result) => {
    if (result === -ERRNO.EINTR) thread.interruptCall(callNumber);
  });
}

/** gVisor has no automounts and calls the flag invalid, which would fail `ls -l FILE` and `stat`. */
export const GVISOR_TRAPS: Partial<Record<SyscallName, Trap>> = {
  statx: withoutAutomountFlag(2),
  newfstatat: withoutAutomountFlag(3),
};
