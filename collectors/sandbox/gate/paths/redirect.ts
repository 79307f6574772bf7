import { cString } from "@/collectors/linux/byte-strings";
import type { Call } from "../call";
import { proceedThen, type Reply } from "../reply";
import type { PathArgument } from "./arguments";

/** x86-64 lets a function use this much below its stack pointer without moving it. */
const RED_ZONE = 128;

/**
 * For where the gate cannot hand a file over: has a stopped `open` open another path, and gives the job its own
 * argument back afterwards. Undefined when the call could not be changed.
 */
export function redirectOpen({ thread }: Call, argument: PathArgument, path: string): Reply | undefined {
  const text = cString(path);
  const address = (thread.stackPointer() ?? 0) - RED_ZONE - text.length;
  if (address <= 0 || !thread.writeBytes(address, text)) return undefined;
  const original = thread.long(argument.path);
  thread.setArgument(argument.path, BigInt(address));
  return proceedThen(() => thread.setArgument(argument.path, original));
}
