import type { Capability, CapabilitySetting } from "../events/capabilities";
import type { RunMode, Severity } from "../events/types";
import type { ReadGroup } from "./read-groups";

export const AGENT_NAMES = ["claude-code", "codex", "gemini-cli"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export const PRESET_NAMES = ["default", "coding-agent", "ci", ...AGENT_NAMES] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

export const NETWORK_MODES = ["allowlist", "blocklist", "open", "closed"] as const;
export type NetworkMode = (typeof NETWORK_MODES)[number];

/** What a reviewer can be asked to allow while the job waits. */
export const ASK_KINDS = ["host", "read", "write", "program"] as const;
export type AskKind = (typeof ASK_KINDS)[number];

/** A secret that the proxy puts into requests to these hosts. The job has a placeholder for it. */
export interface Credential {
  env: string;
  hosts: string[];
}

/** The levels a denied attempt can be rated at, and that can quarantine. */
export type DenialSeverity = Exclude<Severity, "info">;

/** The runs that have any of these hosts, where `*` is a wildcard, or any of these `KEY=VALUE` labels. */
export interface RolloutGroup {
  hosts?: string[];
  labels?: string[];
}

/**
 * A policy file after parsing, before its preset is merged in. Values are in normal form:
 *
 * - A path starts with `/`, with `~` (the collector's HOME) or with `.` (scratch) as a whole component.
 *   It has no `..`, and no doubled or trailing slash. It may be a pattern; see path-pattern.ts.
 * - A protected path may also be relative, to match at any depth; there `*` stands for one whole component.
 * - A domain is lower-case punycode with no scheme, port or trailing dot, and may start with `*.`.
 * - An address is an IP address or CIDR with an optional `:port`; IPv6 takes brackets before a port.
 * - A program is a file name or an absolute path.
 * - A credential's host, and a request rule, are as in host-rules.ts.
 */
export interface PolicyDocument {
  version: 1;
  extends?: PresetName | "none";
  fs_reads?: {
    allowed_groups?: ReadGroup[];
    allowed_prefixes?: string[];
    blocked_prefixes?: string[];
    quiet_prefixes?: string[];
  };
  fs_writes?: { allowed_prefixes?: string[]; blocked_prefixes?: string[]; protected_paths?: string[] };
  network?: {
    mode?: NetworkMode;
    allowed_domains?: string[];
    blocked_domains?: string[];
    allowed_addresses?: string[];
    blocked_addresses?: string[];
    allowed_ports?: number[];
    /** Paths of host daemons' sockets, or `@name` for abstract ones. */
    allowed_unix_sockets?: string[];
    /** Addresses on which the job may accept connections from other machines. */
    allowed_listeners?: string[];
    requests?: { allow?: string[]; deny?: string[] };
  };
  credentials?: Credential[];
  /** `timeout` is a time such as `2m`. */
  approvals?: { ask?: AskKind[]; timeout?: string };
  processes?: { blocked_programs?: string[] };
  process_limits?: { max_depth?: number; max_fanout?: number };
  /** Only the hooks inside Node and Python hold a job to these. */
  capabilities?: Partial<Record<Capability, CapabilitySetting>>;
  environment?: { home?: "private" | "real"; pass?: string[]; agent?: AgentName | "none" };
  /** What a run sends to reviewers beside its events. */
  records?: { entry_script?: boolean };
  /** What `scan` and `run --verify` add to their built-in rules. Patterns are in RE2's syntax. */
  scan?: {
    blocked_modules?: string[];
    blocked_functions?: string[];
    blocked_patterns?: string[];
    allowed_paths?: string[];
  };
  severity_rules?: Partial<Record<DenialSeverity, { paths?: string[]; domains?: string[] }>>;
  quarantine_at?: DenialSeverity;
  /** The mode of runs that pass neither `--enforce` nor `--dry-run`. */
  rollout?: { mode?: RunMode; enforce?: RolloutGroup; dry_run?: RolloutGroup };
}
