import { PR_CAPBSET_DROP } from "./constants";
import { must, syscall, words } from "./libc";

const _LINUX_CAPABILITY_VERSION_3 = 0x20080522;
const CAP_SYS_PTRACE = 19;
const CAP_SYS_ADMIN = 21;
const SETS_SIZE = 24;

function currentSets(): Buffer {
  const sets = Buffer.alloc(SETS_SIZE);
  must("capget", words(_LINUX_CAPABILITY_VERSION_3), sets);
  return sets;
}

export function mayAdministerSystem(): boolean {
  return (currentSets().readUInt32LE(0) & (1 << CAP_SYS_ADMIN)) !== 0;
}

/** Permanent, for this thread. With no_new_privs set, exec restores no capability, even to root. */
export function dropAllCapabilities(): void {
  for (let capability = 0; syscall("prctl", PR_CAPBSET_DROP, capability) === 0;) capability++;
  must("capset", words(_LINUX_CAPABILITY_VERSION_3), Buffer.alloc(SETS_SIZE));
}

/** Keeps only CAP_SYS_PTRACE, so that calls which the gate makes for the job have no extra privilege. */
export function keepOnlyTracing(): void {
  const sets = currentSets();
  sets.writeUInt32LE(sets.readUInt32LE(0) & (1 << CAP_SYS_PTRACE), 0);
  sets.writeUInt32LE(0, SETS_SIZE / 2);
  must("capset", words(_LINUX_CAPABILITY_VERSION_3), sets);
}
