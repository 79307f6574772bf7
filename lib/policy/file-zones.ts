import { realPathsOf, type RunContext } from "./context";
import { EXCEPTION_RULE } from "./exception";
import { exceptedPaths } from "./exception-rules";
import { isAnchored } from "./protected-paths";
import type { Policy } from "./resolve";

/** Every job may use these. Any other device needs a prefix of its own: root owns the raw disks. */
export const COMMON_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];
export const DEVICE_FOLDER = "/dev";

/** A real path with everything below it, and the rule that put it in its list. */
export interface Zone {
  path: string;
  rule: string;
  entry: string;
}

/** What the policy says about paths in one run. The evaluator and the kernel's rules both come from this. */
export interface FileZones {
  readable: Zone[];
  writable: Zone[];
  /** Neither read nor written. */
  unreadable: Zone[];
  readOnly: Zone[];
  hidden: Zone[];
  sealed: Zone[];
  quiet: Zone[];
  /** These beat every list above but `hidden` and `sealed`. What may be written may be read. */
  exceptedReads: Zone[];
  exceptedWrites: Zone[];
}

export function fileZones(policy: Policy, context: RunContext): FileZones {
  const zones = (rule: string, entries: readonly string[]): Zone[] =>
    entries.flatMap((entry) => realPathsOf(entry, context).map((path) => ({ path, rule, entry })));
  const stdio = (writable: boolean): Zone[] =>
    zones(
      "stdio",
      context.stdio.filter((file) => file.writable === writable).map((file) => file.path),
    );
  const excepted = (kind: "read" | "write"): Zone[] =>
    policy.exceptions
      .filter((exception) => exception.kind === kind)
      .flatMap(({ id, target }) =>
        exceptedPaths(target, context).map((path) => ({ path, rule: EXCEPTION_RULE, entry: id })),
      );

  const alwaysWritable = [
    ...zones("scratch", [context.scratch]),
    ...zones("private_folder", context.privateFolder ? [context.privateFolder] : []),
    ...zones(
      "common_device",
      COMMON_DEVICES.map((name) => `${DEVICE_FOLDER}/${name}`),
    ),
    ...stdio(true),
  ];
  const writable = [
    ...zones("fs_writes.allowed_prefixes", policy.fs_writes.allowed_prefixes),
    ...zones("fs_writes.allowed_prefixes", context.temporaryFolder ? [context.temporaryFolder] : []),
    ...alwaysWritable,
  ];
  return {
    readable: [
      ...writable,
      ...stdio(false),
      ...zones("fs_reads.allowed_prefixes", policy.fs_reads.allowed_prefixes),
    ],
    writable,
    unreadable: zones("fs_reads.blocked_prefixes", policy.fs_reads.blocked_prefixes),
    readOnly: [
      ...zones("fs_writes.blocked_prefixes", policy.fs_writes.blocked_prefixes),
      ...zones("fs_writes.protected_paths", policy.fs_writes.protected_paths.filter(isAnchored)),
      ...zones("fs_writes.protected_paths", context.protectedTargets ?? []),
    ],
    hidden: zones("collector.secrets", context.hidden),
    sealed: zones("collector.records", context.sealed),
    quiet: zones("fs_reads.quiet_prefixes", policy.fs_reads.quiet_prefixes),
    exceptedReads: excepted("read"),
    exceptedWrites: excepted("write"),
  };
}
