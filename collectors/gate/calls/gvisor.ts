import type { SyscallName } from "../../kernel/syscall-numbers";
import type { Trap } from "../call";
import { PROCEED } from "../reply";

const AT_NO_AUTOMOUNT = 0x800;

function withoutAutomountFlag(argument: number): Trap {
  return {
    when: { argument, hasAnyBit: AT_NO_AUTOMOUNT },
    handle({ thread }) {
      thread.setArgument(argument, thread.int(argument) & ~AT_NO_AUTOMOUNT);
      return PROCEED;
    },
  };
}

/** gVisor has no automounts and calls the flag invalid, which would fail `ls -l FILE` and `stat`. */
export const GVISOR_TRAPS: Partial<Record<SyscallName, Trap>> = {
  statx: withoutAutomountFlag(2),
  newfstatat: withoutAutomountFlag(3),
};
