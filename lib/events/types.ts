export const EVENT_KINDS = [
  "fs_read",
  "fs_write",
  "net_connect",
  "net_listen",
  "dns_query",
  "process_spawn",
  "process_exec",
  "process_exit",
  "process_depth",
  "process_fanout",
  "syscall",
  "resource_limit",
  "capability",
  "finding",
  "degradation",
  "other",
] as const;
export type EventKind = (typeof EVENT_KINDS)[number];

/** In rising order. */
export const SEVERITIES = ["info", "low", "medium", "high", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(threshold);
}

export const RUN_MODES = ["enforce", "dry-run"] as const;
export type RunMode = (typeof RUN_MODES)[number];

export const RUN_OUTCOMES = ["completed", "stopped", "timed_out", "refused", "failed"] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const ANALYSIS_STATUSES = ["active", "quarantined", "rejected"] as const;
export type AnalysisStatus = (typeof ANALYSIS_STATUSES)[number];

export const MAX_EVENTS_PER_BATCH = 5000;

/** A count that no rollup can give reads at most this many events, the newest. */
export const MAX_EVENTS_COUNTED = 20_000;

export const GROUPINGS = ["target", "rule"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const EXPORT_FORMATS = ["csv", "jsonl", "ocsf"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** What the collector notes about an attempt. Other senders may put anything here. */
export interface EventDetail {
  syscall?: string;
  /** The executable of the process that made the attempt. */
  program?: string;
  /** What was tried on the target, such as `read`, `list`, `create` or `rename`. */
  op?: string;
  exists?: boolean;
  /** The path as the job spelt it, when a link or `..` led somewhere else. */
  requested?: string;
  /** On `process_exec`, and on every denied attempt. */
  argv?: string[];
  /** On `process_spawn`: the process that created this one. */
  ppid?: number;
  /** On `process_exit`. */
  exit_code?: number;
  signal?: string;
  /** A sentence for people, such as the reason for a degradation. */
  message?: string;
  [key: string]: unknown;
}

/** An event before it has a place in its run. */
export interface Observation {
  ts: string;
  kind: EventKind;
  path_or_addr: string;
  severity: Severity;
  /** The policy's answer. */
  allowed: boolean;
  /** The attempt was really stopped. */
  blocked: boolean;
  count: number;
  pid?: number;
  rule?: string;
  raw_detail?: EventDetail;
}

export interface AuditEvent extends Observation {
  /** Counts from 1 within a run. */
  seq: number;
}

export interface ResourceSample {
  /** Since the run started. */
  at_ms: number;
  rss_bytes: number;
  /** 100 is one core. */
  cpu_percent: number;
  processes: number;
}

export interface RunResources {
  peak_rss_bytes: number;
  cpu_seconds: number;
  read_bytes: number;
  write_bytes: number;
  peak_processes: number;
  peak_open_files: number;
  peak_sockets: number;
  /** At most 240, spread evenly over the run. */
  samples: ResourceSample[];
}

/** The script that the command names, redacted, as it was when the job was launched. */
export interface EntryScript {
  path: string;
  text: string;
  truncated: boolean;
}

export const CHANGE_KINDS = ["added", "modified", "deleted"] as const;
/** `special` is a socket or a device; `unknown`, what a snapshot had to leave out. */
export const CHANGED_TYPES = ["file", "folder", "link", "fifo", "special", "unknown"] as const;

/** How much of a run's changes its record holds. Lengths are in characters. */
export const MAX_CHANGES = {
  files: 500,
  textLength: 500,
  diffLength: 16_384,
  allDiffsLength: 262_144,
} as const;

export interface FileChange {
  /** Relative to the folder. */
  path: string;
  change: (typeof CHANGE_KINDS)[number];
  type: (typeof CHANGED_TYPES)[number];
  size?: number;
  /** For people: a new mode, where a link leads, or why there is no diff. */
  note?: string;
  /** The hunks of a unified diff. */
  diff?: string;
}

/** What a job changed in its scratch folder. */
export interface RunChanges {
  /** Snapshots on the run's host. `after` is null if it could not be taken, and the counts then mean nothing. */
  before: string;
  after: string | null;
  /** `workspace cleanup` spares them. */
  kept: boolean;
  added: number;
  modified: number;
  deleted: number;
  files: FileChange[];
}

export interface IngestReply {
  accepted: number;
  duplicates: number;
  rejected: { index: number; message: string }[];
  analysis_status: AnalysisStatus;
  /** Changes whenever the console's list of held analyses does. */
  holds_version?: string;
  /** For an imported run: the task that covers it. */
  review_id?: string | null;
}
