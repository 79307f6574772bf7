import { cString } from "@/collectors/linux/byte-strings";
import type { Call } from "../call";
import type { Thread } from "../job-thread";
import { proceedThen, type Reply } from "../reply";
import type { PathArgument } from "./arguments";

/** x86-64 lets a function use this much below its stack pointer without moving it. */
const RED_ZONE = 128;

/** For a thread in a ptrace stop: gives its call another path. Returns what undoes that, unless it could not be done. */
export function replacePath(thread: Thread, argument: PathArgument, path: string): (() => void) | undefined {
  const text = cString(path);
  const address = (thread.stackPointer() ?? 0) - RED_ZONE - text.length;
  if (address <= 0 || !thread.writeBytes(address, text)) return undefined;
  const original = thread.long(argument.path);
  thread.setArgument(argument.path, BigInt(address));
  return () => thread.setArgument(argument.path, original);
}

/** For where the gate cannot hand a file over: has a stopped `open` open another path. */
export function redirectOpen({ thread }: Call, argument: PathArgument, path: string): Reply | undefined {
  const restore = replacePath(thread, argument, path);
  return restore && proceedThen(restore);
}
