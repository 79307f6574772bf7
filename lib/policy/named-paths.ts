import { isAnchored } from "./protected-paths";
import type { Policy } from "./resolve";

/** The paths and patterns, as written, that may be links on the machine where a job runs. */
export function namedPaths({ fs_reads, fs_writes, severity_rules, processes, network }: Policy): string[] {
  return [
    ...fs_reads.allowed_prefixes,
    ...fs_reads.blocked_prefixes,
    ...fs_reads.quiet_prefixes,
    ...Object.values(fs_writes).flat(),
    ...Object.values(severity_rules).flatMap(({ paths }) => paths),
    ...processes.blocked_programs,
    ...network.allowed_unix_sockets,
  ].filter((path) => isAnchored(path) && !path.startsWith("/proc/"));
}
