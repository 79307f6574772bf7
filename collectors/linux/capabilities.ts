import type { Caller } from "./caller";
import { PR_CAPBSET_DROP } from "./constants";
import { must, words } from "./libc";

const _LINUX_CAPABILITY_VERSION_3 = 0x20080522;
const CAP_SYS_PTRACE = 19;
const CAP_SYS_ADMIN = 21;
const SETS_SIZE = 24;

/** Of a thread, by default this one. */
function setsOf(tid = 0): Buffer {
  const sets = Buffer.alloc(SETS_SIZE);
  must("capget", words(BigInt(_LINUX_CAPABILITY_VERSION_3) | (BigInt(tid) << 32n)), sets);
  return sets;
}

export function mayAdministerSystem(tid: number): boolean {
  return (setsOf(tid).readUInt32LE(0) & (1 << CAP_SYS_ADMIN)) !== 0;
}

/** Permanent. With no_new_privs set, exec restores no capability, even to root. */
export function dropAllCapabilities(caller: Caller): void {
  for (let capability = 0; caller.call("prctl", PR_CAPBSET_DROP, capability) === 0;) capability++;
  caller.must(
    "capset",
    caller.place(words(_LINUX_CAPABILITY_VERSION_3)),
    caller.place(Buffer.alloc(SETS_SIZE)),
  );
}

/** Keeps only CAP_SYS_PTRACE, so that calls which the gate makes for the job have no extra privilege. */
export function keepOnlyTracing(): void {
  const sets = setsOf();
  sets.writeUInt32LE(sets.readUInt32LE(0) & (1 << CAP_SYS_PTRACE), 0);
  sets.writeUInt32LE(0, SETS_SIZE / 2);
  must("capset", words(_LINUX_CAPABILITY_VERSION_3), sets);
}
