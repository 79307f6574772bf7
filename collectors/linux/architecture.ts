import { SYSCALL_NUMBERS, type SyscallName } from "./syscall-numbers";

interface Architecture {
  /** Its column in `SYSCALL_NUMBERS`. */
  column: 0 | 1;
  auditArch: number;
  /** Indexes into the general registers as ptrace gives them. */
  resultRegister: number;
  stackRegister: number;
  instructionRegister: number;
  /** Absent where the call's number has a register set of its own. */
  numberRegister?: number;
  /** Where a stopped call's number and then its six arguments are. */
  callRegisters: number[];
  /** The bits of a pointer's upper half that are address and not tag. */
  pointerHighMask: number;
  /** The register in which a program puts the number of the call that it is about to make. */
  requestRegister: number;
  /** The kernel has wound an interrupted call back by the time that a tracer sees the signal, and hides its result. */
  rewindsBeforeStop: boolean;
  /** Machine code that makes a system call, and machine code that raises SIGTRAP. */
  instructions: { call: number[]; trap: number[] };
}

const AUDIT_ARCH_X86_64 = 0xc000003e;
const AUDIT_ARCH_AARCH64 = 0xc00000b7;

const ARCHITECTURES: Record<"x64" | "arm64", Architecture> = {
  x64: {
    column: 0,
    auditArch: AUDIT_ARCH_X86_64,
    resultRegister: 10,
    stackRegister: 19,
    instructionRegister: 16,
    numberRegister: 15,
    callRegisters: [15, 14, 13, 12, 7, 9, 8],
    pointerHighMask: 0xffffffff,
    requestRegister: 10,
    rewindsBeforeStop: false,
    instructions: { call: [0x0f, 0x05], trap: [0xcc] },
  },
  arm64: {
    column: 1,
    auditArch: AUDIT_ARCH_AARCH64,
    resultRegister: 0,
    stackRegister: 31,
    instructionRegister: 32,
    callRegisters: [8, 0, 1, 2, 3, 4, 5],
    pointerHighMask: 0x00ffffff,
    requestRegister: 8,
    rewindsBeforeStop: true,
    instructions: { call: [0x01, 0x00, 0x00, 0xd4], trap: [0x00, 0x00, 0x20, 0xd4] },
  },
};

export const ARCH: Architecture = ARCHITECTURES[process.arch === "arm64" ? "arm64" : "x64"];

/** Why the collector cannot run on this kind of system, if it cannot. */
export function unsupportedPlatform(): string | undefined {
  if (process.platform === "linux" && process.arch in ARCHITECTURES) return undefined;
  return `the collector needs Linux on x64 or arm64, and this is ${process.platform} on ${process.arch}`;
}

export function syscallNumber(name: SyscallName): number | undefined {
  const numbers: readonly (number | undefined)[] = SYSCALL_NUMBERS[name];
  return numbers[ARCH.column];
}
