import { expandPath, type RunContext } from "./context";
import { isPattern } from "./path-pattern";
import { GROUP_PATHS, GROUP_REASONS } from "./read-groups";
import type { Policy } from "./resolve";

/** Paths that a job has, or lacks, for one reason. */
export interface AccessEntry {
  access: "write" | "read" | "none";
  why: string;
  paths: string[];
}

/** What a run can see and why, the widest rights first. Its entries follow those of `fileZones`. */
export function describeAccess(policy: Policy, context: RunContext): AccessEntry[] {
  const { fs_reads, fs_writes, exceptions } = policy;
  const {
    scratch,
    jobHome,
    privateFolder,
    privateTemporary,
    temporaryFolder,
    granted,
    repository,
    found = [],
  } = context;
  const entries = new Map<string, AccessEntry>();
  const add = (
    access: AccessEntry["access"],
    why: string,
    ...given: (string | readonly string[] | undefined)[]
  ): void => {
    const paths = given.flatMap((each) => each ?? []);
    const entry = entries.get(access + why) ?? { access, why, paths: [] };
    entry.paths.push(...paths.map((path) => (isPattern(path) ? path : expandPath(path, context))));
    if (paths.length > 0) entries.set(access + why, entry);
  };
  const excepted = (kind: string): string[] =>
    exceptions.flatMap((each) => (each.kind === kind ? each.target : []));

  add("write", "the scratch folder", scratch);
  add("write", "the job's own home, which is kept between runs", jobHome);
  add(
    "write",
    "temporary folders of the job's own, and not the host's",
    privateFolder,
    privateTemporary?.folders,
    temporaryFolder,
  );
  add("write", "given with --write", granted?.write);
  add("write", "listed in fs_writes.allowed_prefixes", fs_writes.allowed_prefixes);
  add(
    "write",
    "the repository, for git alone",
    repository?.isWritable && repository.workTree !== scratch ? repository.workTree : undefined,
  );
  add("write", "an approved exception", excepted("write"));
  add("read", "given with --read", granted?.read);
  add("read", "listed in fs_reads.allowed_prefixes", fs_reads.allowed_prefixes);
  add("read", "an approved exception", excepted("read"));
  for (const group of fs_reads.allowed_groups.toReversed()) {
    for (const each of found) if (each.group === group) add("read", each.why, each.path);
    add("read", GROUP_REASONS[group], GROUP_PATHS[group]);
  }
  add("none", "listed in fs_reads.blocked_prefixes", fs_reads.blocked_prefixes);
  add("none", "left out of the folders above, since it may hold secrets", context.withheld);
  add("none", "the collector's own files, and other jobs' folders", context.hidden);
  return [...entries.values()];
}
