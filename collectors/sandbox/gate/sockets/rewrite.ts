import { ERRNO } from "@/collectors/linux/constants";
import type { Call } from "../call";
import { fail, PROCEED, proceedThen, type Reply } from "../reply";
import type { Range } from "./messages";

/**
 * For a socket that the gate cannot borrow: lets the job make the call, with another address in its
 * memory for as long as that takes. A second thread could change it again, which is why this is a degradation.
 */
export function proceedWithAddress(
  { thread, gate }: Call,
  range: Range,
  given: Buffer,
  wanted: Buffer,
): Reply {
  if (wanted === given || !(gate.recorder.enforcing || gate.confinement.ownNetwork)) return PROCEED;
  if (!thread.writeBytes(range.at, wanted.subarray(0, given.length))) return fail(ERRNO.EACCES);
  // By the time that an untraced thread's call is known to be over, that memory may hold something else.
  return !thread.isTraced ? PROCEED : proceedThen(() => thread.writeBytes(range.at, given));
}
