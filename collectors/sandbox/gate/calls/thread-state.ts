import type { Call, Traps } from "../call";
import { PROCEED, type Reply } from "../reply";

function changeFolder({ gate, thread }: Call): Reply {
  gate.paths.folders.working.beginChange(thread);
  return PROCEED;
}

function changeUmask({ gate, thread }: Call): Reply {
  gate.broker?.umasks.beginChange(thread);
  return PROCEED;
}

/** Calls that are no attempt at anything, but that outdate what the gate remembers of a thread. */
export const THREAD_STATE_TRAPS: Traps = {
  chdir: { handle: changeFolder },
  fchdir: { handle: changeFolder },
  umask: { handle: changeUmask },
};
