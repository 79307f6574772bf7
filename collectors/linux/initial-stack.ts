// What the kernel leaves at the stack pointer of a new program: argc, the pointers of argv and of the
// environment, each list ending in NULL, and the auxiliary vector's pairs up to AT_NULL.
import { cString } from "./byte-strings";
import { words } from "./libc";
import { pointerIn } from "./system-call";
import type { Tracee } from "./tracee";

const WORD = 8;
const STACK_ALIGNMENT = 16;
const MAX_AUXILIARY_PAIRS = 128;

function readAuxiliaryVector(tracee: Tracee, start: number): Buffer | undefined {
  const pairs: Buffer[] = [];
  while (pairs.length < MAX_AUXILIARY_PAIRS) {
    const pair = tracee.readBytes(start + pairs.length * 2 * WORD, 2 * WORD);
    if (!pair) return undefined;
    pairs.push(pair);
    if (pointerIn(pair, 0) === 0) return Buffer.concat(pairs);
  }
  return undefined;
}

/**
 * Sets variables for a program that is stopped at its exec, before its first instruction. `current` is its
 * environment, in order. New lists are built below the old, so a failure at any step changes nothing.
 */
export function setInitialVariables(tracee: Tracee, current: string[], set: Record<string, string>): boolean {
  const top = tracee.stackPointer();
  const argc = top === undefined ? undefined : tracee.readBytes(top, WORD);
  if (top === undefined || !argc) return false;
  const environmentAt = (pointerIn(argc, 0) + 2) * WORD;
  const lists = tracee.readBytes(top, environmentAt + (current.length + 1) * WORD);
  if (!lists || pointerIn(lists, lists.length - WORD) !== 0) return false;
  const auxiliary = readAuxiliaryVector(tracee, top + lists.length);
  if (!auxiliary) return false;

  const kept = current.flatMap((assignment, index) =>
    Object.hasOwn(set, assignment.split("=", 1)[0] ?? "")
      ? []
      : pointerIn(lists, environmentAt + index * WORD),
  );
  const strings = Object.entries(set).map(([name, value]) => cString(`${name}=${value}`));
  let stringsAt = top;
  const added = strings.map((string) => (stringsAt -= string.length));
  const newLists = Buffer.concat([lists.subarray(0, environmentAt), words(...kept, ...added, 0), auxiliary]);
  const newTop = Math.floor((stringsAt - newLists.length) / STACK_ALIGNMENT) * STACK_ALIGNMENT;
  return (
    tracee.writeBytes(stringsAt, Buffer.concat(strings.toReversed())) &&
    tracee.writeBytes(newTop, newLists) &&
    tracee.setStackPointer(newTop)
  );
}
