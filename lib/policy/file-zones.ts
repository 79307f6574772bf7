import { areasOf, ownFoldersOf, type RunContext, exceptedPaths } from "./context";
import { EXCEPTION_RULE } from "./exception";
import { isAnchored } from "./protected-paths";
import { GROUP_PATHS, GROUP_REASONS, GROUP_RULE } from "./read-groups";
import type { Policy } from "./resolve";
import type { Area } from "./zone-map";

/** Every job may use these. Any other device needs a prefix of its own: root owns the raw disks. */
export const COMMON_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];
export const DEVICE_FOLDER = "/dev";

export const PRIVATE_RULE = "private_folder";
export const REPOSITORY_RULE = "repository";
export const WITHHELD_RULE = "withheld";
/** The rules by which a user lets a job write. */
export const WRITE_GRANT_RULES: readonly string[] = ["fs_writes.allowed_prefixes", "--write"];

/** An area, and the rule that put it in its list. */
export interface Zone extends Area {
  rule: string;
  entry: string;
  /** For a read group: why this path is part of it. */
  why?: string;
}

/** What the policy says about paths in one run. The evaluator and the kernel's rules both come from this. */
export interface FileZones {
  readable: Zone[];
  /** Readable as part of a read group, but for what is `withheld` below them. */
  grouped: Zone[];
  withheld: Zone[];
  writable: Zone[];
  /** Writable for git alone, which only the gate can tell from other programs. */
  forGit: Zone[];
  /** Writable, and out of reach of every list below. */
  own: Zone[];
  /** Neither read nor written. */
  unreadable: Zone[];
  readOnly: Zone[];
  hidden: Zone[];
  sealed: Zone[];
  quiet: Zone[];
  /** Exceptions override every list above except `hidden` and `sealed`. A path that may be written may also be read. */
  exceptedReads: Zone[];
  exceptedWrites: Zone[];
}

function groupZones({ fs_reads }: Policy, context: RunContext): Zone[] {
  return fs_reads.allowed_groups.flatMap((entry) => [
    ...(context.found ?? []).flatMap(({ path, group, why }) =>
      group === entry ? { path, rule: GROUP_RULE, entry, why } : [],
    ),
    ...GROUP_PATHS[entry]
      .flatMap((path) => areasOf(path, context))
      .map(({ path, glob }) => ({ path, glob, rule: GROUP_RULE, entry, why: GROUP_REASONS[entry] })),
  ]);
}

export function fileZones(policy: Policy, context: RunContext): FileZones {
  const zones = (rule: string, entries: readonly string[]): Zone[] =>
    entries.flatMap((entry) =>
      areasOf(entry, context).map(({ path, glob }) => ({ path, glob, rule, entry })),
    );
  // A real path may have a `*` in it, which is then no wildcard.
  const exactly = (rule: string, paths: readonly string[] = []): Zone[] =>
    paths.map((path) => ({ path, rule, entry: path }));
  const stdio = (writable: boolean): Zone[] =>
    exactly(
      "stdio",
      context.stdio.filter((file) => file.writable === writable).map((file) => file.path),
    );
  const excepted = (kind: "read" | "write"): Zone[] =>
    policy.exceptions
      .filter((exception) => exception.kind === kind)
      .flatMap(({ id, target }) =>
        exceptedPaths(target, context).map((path) => ({ path, rule: EXCEPTION_RULE, entry: id })),
      );

  const { repository } = context;
  let grouped: Zone[] | undefined;
  const own = exactly(PRIVATE_RULE, ownFoldersOf(context));
  const writable = [
    ...zones("fs_writes.allowed_prefixes", policy.fs_writes.allowed_prefixes),
    ...exactly("fs_writes.allowed_prefixes", context.temporaryFolder ? [context.temporaryFolder] : []),
    ...exactly("--write", context.granted?.write),
    ...exactly("scratch", [context.scratch]),
    ...own,
    ...exactly(
      "common_device",
      COMMON_DEVICES.map((name) => `${DEVICE_FOLDER}/${name}`),
    ),
    ...stdio(true),
  ];
  return {
    readable: [
      ...writable,
      ...stdio(false),
      ...zones("fs_reads.allowed_prefixes", policy.fs_reads.allowed_prefixes),
      ...exactly("--read", context.granted?.read),
    ],
    // Hundreds of paths, which most callers have no use for.
    get grouped() {
      return (grouped ??= groupZones(policy, context));
    },
    withheld: exactly(WITHHELD_RULE, context.withheld),
    writable,
    forGit: exactly(
      REPOSITORY_RULE,
      repository?.isWritable ? [repository.workTree, repository.commonFolder] : [],
    ),
    own,
    unreadable: zones("fs_reads.blocked_prefixes", policy.fs_reads.blocked_prefixes),
    readOnly: [
      ...zones("fs_writes.blocked_prefixes", policy.fs_writes.blocked_prefixes),
      ...zones("fs_writes.protected_paths", policy.fs_writes.protected_paths.filter(isAnchored)),
    ],
    hidden: exactly("collector.secrets", context.hidden),
    sealed: exactly("collector.records", context.sealed),
    quiet: zones("fs_reads.quiet_prefixes", policy.fs_reads.quiet_prefixes),
    exceptedReads: excepted("read"),
    exceptedWrites: excepted("write"),
  };
}
