import { cString } from "../../kernel/byte-strings";
import type { Call } from "../call";
import { proceedThen, type Reply } from "../reply";
import type { PathArgument } from "./arguments";

/** x86-64 lets a function use this much below its stack pointer without moving it. */
const RED_ZONE = 128;

/**
 * Has a stopped `open` open another path, and gives the job its own arguments back afterwards. The kernel still
 * judges that path, so a thread that overwrites it gains nothing. Undefined when the call could not be changed.
 */
export function redirectOpen(
  { thread }: Call,
  argument: PathArgument,
  path: string,
  flags?: number,
  afterwards?: () => void,
): Reply | undefined {
  const text = cString(path);
  const address = (thread.stackPointer() ?? 0) - RED_ZONE - text.length;
  if (address <= 0 || !thread.writeBytes(address, text)) return undefined;
  const changes = new Map([[argument.path, BigInt(address)]]);
  if (flags !== undefined) changes.set(argument.path + 1, BigInt(flags));
  const originals = [...changes.keys()].map((index) => [index, thread.long(index)] as const);
  for (const [index, value] of changes) thread.setArgument(index, value);
  return proceedThen(() => {
    for (const [index, value] of originals) thread.setArgument(index, value);
    afterwards?.();
  });
}
