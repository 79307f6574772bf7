import { ARCH, syscallNumber } from "./architecture";
import { ERRNO } from "./constants";
import { HARMLESS_LATER_SYSCALLS, LAST_KNOWN_SYSCALL, type SyscallName } from "./syscall-numbers";

export type ArgumentTest =
  | { argument: number; isOneOf: readonly number[] }
  | { argument: number; hasAnyBit: number }
  | { argument: number; isNotZero: true };

/** `trace` stops the call for the gate; a number fails it with that errno. */
export type FilterAction = "trace" | number;

export interface FilterRule {
  name: SyscallName;
  action: FilterAction;
  when?: ArgumentTest;
}

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const BPF = { LOAD: 0x20, EQUALS: 0x15, ABOVE: 0x25, HAS_BITS: 0x45, RETURN: 0x06 } as const;
const DATA = { number: 0, arch: 4, arguments: 16 } as const;
const RETURN = { ALLOW: 0x7fff0000, TRACE: 0x7ff00000, USER_NOTIF: 0x7fc00000, ERRNO: 0x50000 } as const;
export const X32_BIT = 0x40000000;

const load = (offset: number): Instruction => [BPF.LOAD, 0, 0, offset];
const ALLOW: Instruction = [BPF.RETURN, 0, 0, RETURN.ALLOW];

function take(action: FilterAction): Instruction {
  return [BPF.RETURN, 0, 0, action === "trace" ? RETURN.TRACE : RETURN.ERRNO | action];
}

/** Ends in a return on every path. The kernel reads only the low half of an `int`, and so does this. */
function body({ action, when }: FilterRule): Instruction[] {
  if (!when) return [take(action)];
  const low = DATA.arguments + when.argument * 8;
  const either = [ALLOW, take(action)];
  if ("hasAnyBit" in when) return [load(low), [BPF.HAS_BITS, 1, 0, when.hasAnyBit], ...either];
  if ("isNotZero" in when) {
    return [load(low), [BPF.EQUALS, 0, 3, 0], load(low + 4), [BPF.EQUALS, 0, 1, 0], ...either];
  }
  const { length } = when.isOneOf;
  return [
    load(low),
    ...when.isOneOf.map((value, i): Instruction => [BPF.EQUALS, length - i, 0, value]),
    ...either,
  ];
}

/**
 * `otherAbi` is for i386 and x32 calls, whose numbers mean other things. Unknown calls get ENOSYS,
 * but for `notified`, which goes to the filter's listener.
 */
export function compileFilter(
  rules: readonly FilterRule[],
  otherAbi: FilterAction,
  notified?: number,
): Buffer {
  const program: Instruction[] = [
    load(DATA.arch),
    [BPF.EQUALS, 1, 0, ARCH.auditArch],
    take(otherAbi),
    load(DATA.number),
    [BPF.HAS_BITS, 0, 1, X32_BIT],
    take(otherAbi),
  ];
  for (const rule of rules) {
    const number = syscallNumber(rule.name);
    if (number === undefined) continue;
    const instructions = body(rule);
    program.push([BPF.EQUALS, 0, instructions.length, number], ...instructions);
  }
  if (notified !== undefined)
    program.push([BPF.EQUALS, 0, 1, notified], [BPF.RETURN, 0, 0, RETURN.USER_NOTIF]);
  for (const number of HARMLESS_LATER_SYSCALLS) program.push([BPF.EQUALS, 0, 1, number], ALLOW);
  program.push([BPF.ABOVE, 0, 1, LAST_KNOWN_SYSCALL], take(ERRNO.ENOSYS), ALLOW);

  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
