import { isAnchored } from "./protected-paths";
import type { Policy } from "./resolve";

/** The paths, as written, that may be links on the machine where a job runs. */
export function namedPaths(policy: Policy): string[] {
  return [
    ...Object.values(policy.fs_reads).flat(),
    ...Object.values(policy.fs_writes).flat(),
    ...Object.values(policy.severity_rules).flatMap(({ paths }) => paths),
    ...policy.processes.blocked_programs,
    ...policy.network.allowed_unix_sockets,
  ].filter((path) => isAnchored(path) && !path.startsWith("/proc/"));
}
