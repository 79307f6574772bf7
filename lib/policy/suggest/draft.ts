import type { PolicyDocument } from "../document";
import type { Fence, LearntFiles } from "./files";
import { DEFAULT_POLICY } from "./run";
import type { Remark } from "./yaml";

const FROM_DEFAULT = "As in the default preset.";

/** What was learnt, set among the default's blocks, protected paths, quiet prefixes and severities. */
export function draftPolicy(
  files: LearntFiles,
  network: PolicyDocument["network"],
  limits: PolicyDocument["process_limits"],
): { policy: PolicyDocument; remarks: Remark[] } {
  const { fs_reads, fs_writes, severity_rules, processes, quarantine_at } = DEFAULT_POLICY;
  const fenced = (fits: (fence: Fence) => boolean): string[] => [
    ...new Set(files.fences.filter(fits).flatMap(({ paths }) => paths)),
  ];
  const unreadable = fenced(({ access }) => access === "fs_read");
  const unwritable = fenced(({ access }) => access === "fs_write");
  const rated = (level: "high" | "critical"): { paths: string[]; domains: string[] } => ({
    paths: [...new Set([...severity_rules[level].paths, ...fenced(({ severity }) => severity === level)])],
    domains: severity_rules[level].domains,
  });

  const policy: PolicyDocument = {
    version: 1,
    extends: "none",
    environment: { home: files.needsRealHome ? "real" : undefined },
    process_limits: limits,
    fs_reads: {
      allowed_prefixes: files.reads,
      blocked_prefixes: [...new Set([...fs_reads.blocked_prefixes, ...unreadable])],
      quiet_prefixes: fs_reads.quiet_prefixes,
    },
    fs_writes: {
      allowed_prefixes: files.writes,
      blocked_prefixes: [...new Set([...fs_writes.blocked_prefixes, ...unwritable])],
      protected_paths: fs_writes.protected_paths,
    },
    network: { mode: "allowlist", ...network, blocked_domains: DEFAULT_POLICY.network.blocked_domains },
    processes,
    severity_rules: { critical: rated("critical"), high: rated("high"), medium: severity_rules.medium },
    quarantine_at,
  };

  const above = (key: string, [entry]: string[], text: string): Remark[] =>
    entry ? [{ key, entry, text }] : [];
  const keptOut = "Left out above, and blocked so that no allowed folder takes it in.";
  const remarks: Remark[] = [
    {
      key: "environment.home",
      text: "The job used files in the real HOME. Without this it gets one of its own.",
    },
    { key: "process_limits.max_depth", text: "What was seen, with room to spare." },
    { key: "fs_reads.allowed_prefixes", text: "Beside whatever may be written." },
    {
      key: "fs_writes.allowed_prefixes",
      text: "Beside the scratch folder, and the job's own HOME and temporary folders.",
    },
    ...above("fs_reads.blocked_prefixes", unreadable, keptOut),
    ...above("fs_writes.blocked_prefixes", unwritable, keptOut),
    ...[
      "fs_reads.blocked_prefixes",
      "fs_reads.quiet_prefixes",
      "fs_writes.blocked_prefixes",
      "fs_writes.protected_paths",
      "network.blocked_domains",
      "processes.blocked_programs",
      "severity_rules.critical",
    ].map((key) => ({ key, text: FROM_DEFAULT })),
  ];
  return { policy, remarks };
}
