import { ARCH, syscallNumber } from "./architecture";
import { ERRNO } from "./constants";
import { NO_SYSCALL } from "./registers";
import { HARMLESS_LATER_SYSCALLS, LAST_KNOWN_SYSCALL, type SyscallName } from "./syscall-numbers";
import { __X32_SYSCALL_BIT, type SystemCall } from "./system-call";

export type ArgumentTest =
  | { argument: number; isOneOf: readonly number[] }
  | { argument: number; hasAnyBit: number }
  | { argument: number; isNotZero: true }
  | { eitherIsNotZero: readonly [number, number] };

/** `notify` passes the call to the filter's listener, `trace` stops it for the tracer, and a number is its errno. */
export type FilterAction = "notify" | "trace" | number;

export interface FilterRule {
  name: SyscallName;
  action: FilterAction;
  when?: ArgumentTest;
}

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const BPF_LD = 0x00;
const BPF_ABS = 0x20;
const BPF_JMP = 0x05;
const BPF_JEQ = 0x10;
const BPF_JGT = 0x20;
const BPF_JSET = 0x40;
const BPF_RET = 0x06;
const SECCOMP_DATA = { number: 0, arch: 4, arguments: 16 } as const;
const SECCOMP_RET_ALLOW = 0x7fff0000;
const SECCOMP_RET_TRACE = 0x7ff00000;
const SECCOMP_RET_USER_NOTIF = 0x7fc00000;
const SECCOMP_RET_ERRNO = 0x50000;

const load = (offset: number): Instruction => [BPF_LD | BPF_ABS, 0, 0, offset];
const ALLOW: Instruction = [BPF_RET, 0, 0, SECCOMP_RET_ALLOW];

function take(action: FilterAction): Instruction {
  if (typeof action === "number") return [BPF_RET, 0, 0, SECCOMP_RET_ERRNO | action];
  return [BPF_RET, 0, 0, action === "trace" ? SECCOMP_RET_TRACE : SECCOMP_RET_USER_NOTIF];
}

/** What the filter makes of a call with these arguments. */
export function passesTest(when: ArgumentTest, call: SystemCall): boolean {
  if ("eitherIsNotZero" in when) return when.eitherIsNotZero.some((index) => call.int(index) !== 0);
  if ("isNotZero" in when) return call.long(when.argument) !== 0n;
  const value = call.int(when.argument);
  return "hasAnyBit" in when ? (value & when.hasAnyBit) !== 0 : when.isOneOf.includes(value >>> 0);
}

/** Ends in a return on every path. The kernel reads only the low half of an `int`, and so does this. */
function body({ action, when }: FilterRule): Instruction[] {
  if (!when) return [take(action)];
  const either = [ALLOW, take(action)];
  const lowOf = (argument: number): number => SECCOMP_DATA.arguments + argument * 8;
  const unlessZero = (one: number, other: number): Instruction[] => [
    load(one),
    [BPF_JMP | BPF_JEQ, 0, 3, 0],
    load(other),
    [BPF_JMP | BPF_JEQ, 0, 1, 0],
    ...either,
  ];
  if ("eitherIsNotZero" in when)
    return unlessZero(lowOf(when.eitherIsNotZero[0]), lowOf(when.eitherIsNotZero[1]));
  const low = lowOf(when.argument);
  if ("hasAnyBit" in when) return [load(low), [BPF_JMP | BPF_JSET, 1, 0, when.hasAnyBit], ...either];
  if ("isNotZero" in when) return unlessZero(low, low + 4);
  const { length } = when.isOneOf;
  return [
    load(low),
    ...when.isOneOf.map((value, i): Instruction => [BPF_JMP | BPF_JEQ, length - i, 0, value]),
    ...either,
  ];
}

/** `otherAbi` is for i386 and x32 calls, whose numbers mean other things. Unknown calls get ENOSYS. */
export function compileFilter(rules: readonly FilterRule[], otherAbi: FilterAction): Buffer {
  const program: Instruction[] = [
    load(SECCOMP_DATA.arch),
    [BPF_JMP | BPF_JEQ, 1, 0, ARCH.auditArch],
    take(otherAbi),
    load(SECCOMP_DATA.number),
    // A debugger skips a call by setting its number to -1.
    [BPF_JMP | BPF_JEQ, 0, 1, NO_SYSCALL >>> 0],
    ALLOW,
    [BPF_JMP | BPF_JSET, 0, 1, __X32_SYSCALL_BIT],
    take(otherAbi),
  ];
  for (const rule of rules) {
    const number = syscallNumber(rule.name);
    if (number === undefined) continue;
    const instructions = body(rule);
    program.push([BPF_JMP | BPF_JEQ, 0, instructions.length, number], ...instructions);
  }
  for (const number of HARMLESS_LATER_SYSCALLS) program.push([BPF_JMP | BPF_JEQ, 0, 1, number], ALLOW);
  program.push([BPF_JMP | BPF_JGT, 0, 1, LAST_KNOWN_SYSCALL], take(ERRNO.ENOSYS), ALLOW);

  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
