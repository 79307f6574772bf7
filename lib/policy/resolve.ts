import type { RunMode } from "../events/types";
import type { Credential, DenialSeverity, PolicyDocument, RolloutGroup } from "./document";
import type { PolicyException } from "./exception";
import { PRESETS } from "./presets";

type Filled<Key extends keyof PolicyDocument> = Required<NonNullable<PolicyDocument[Key]>>;

/** A policy with its preset merged in and every key filled. */
export interface Policy {
  fs_reads: Filled<"fs_reads">;
  fs_writes: Filled<"fs_writes">;
  network: Filled<"network"> & { requests: Record<"allow" | "deny", string[]> };
  credentials: Credential[];
  approvals: Filled<"approvals">;
  processes: Filled<"processes">;
  /** Where a limit is not stated, only a runaway is stopped; see process-rules.ts. */
  process_limits: NonNullable<PolicyDocument["process_limits"]>;
  capabilities: Filled<"capabilities">;
  environment: Filled<"environment">;
  records: Filled<"records">;
  scan: Filled<"scan">;
  severity_rules: Record<DenialSeverity, { paths: string[]; domains: string[] }>;
  quarantine_at: DenialSeverity;
  rollout: { mode: RunMode; enforce: Required<RolloutGroup>; dry_run: Required<RolloutGroup> };
  /** Approved in the console, never written in a file. */
  exceptions: readonly PolicyException[];
}

const NOTHING_ALLOWED: Policy = {
  fs_reads: { allowed_groups: [], allowed_prefixes: [], blocked_prefixes: [], quiet_prefixes: [] },
  fs_writes: { allowed_prefixes: [], blocked_prefixes: [], protected_paths: [] },
  network: {
    mode: "allowlist",
    allowed_domains: [],
    blocked_domains: [],
    allowed_addresses: [],
    blocked_addresses: [],
    allowed_ports: [],
    allowed_unix_sockets: [],
    allowed_listeners: [],
    requests: { allow: [], deny: [] },
  },
  credentials: [],
  approvals: { ask: [], timeout: "2m" },
  processes: { blocked_programs: [] },
  process_limits: {},
  // The gate already judges the effects of these, so `extends: none` does not deny them.
  capabilities: { http: "allow", native_code: "allow", dynamic_code: "allow" },
  environment: { home: "private", pass: [], agent: "none" },
  records: { entry_script: true },
  scan: { blocked_modules: [], blocked_functions: [], blocked_patterns: [], allowed_paths: [] },
  severity_rules: {
    low: { paths: [], domains: [] },
    medium: { paths: [], domains: [] },
    high: { paths: [], domains: [] },
    critical: { paths: [], domains: [] },
  },
  quarantine_at: "high",
  rollout: { mode: "enforce", enforce: { hosts: [], labels: [] }, dry_run: { hosts: [], labels: [] } },
  exceptions: [],
};

/** Lists add, single values replace, and sections merge key by key. */
function merge<T>(base: T, added: unknown): T {
  if (added === undefined) return base;
  if (Array.isArray(base)) return [...new Set([...base, ...(added as unknown[])])] as T;
  if (typeof base !== "object" || base === null) return added as T;
  const merged: Record<string, unknown> = { ...(base as object) };
  for (const [key, value] of Object.entries(added as object)) merged[key] = merge(merged[key], value);
  return merged as T;
}

export function resolvePolicy(document: PolicyDocument, exceptions: readonly PolicyException[] = []): Policy {
  const preset = document.extends ?? "default";
  const base = preset === "none" ? NOTHING_ALLOWED : resolvePolicy(PRESETS[preset]);
  const own = Object.entries(document).filter(([key]) => key in base);
  return { ...merge(base, Object.fromEntries(own)), exceptions };
}

export const DENIAL_SEVERITIES: readonly DenialSeverity[] = ["low", "medium", "high", "critical"];

/** The severity of what is worth noting but must never quarantine a run. */
export function noteSeverity(policy: Pick<Policy, "quarantine_at">): "info" | "low" {
  return policy.quarantine_at === "low" ? "info" : "low";
}
