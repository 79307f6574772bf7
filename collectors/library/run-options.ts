import type { Writable } from "node:stream";
import type { IsolationChoice } from "../sandbox/isolation/names";
import type { ParsedPolicy } from "./policy";
import type { EventSink } from "./sink-feeder";
import type { ViolationStore } from "./violation-store";

/** Each is the flag of `run` with that name. Paths start from `cwd`. */
export interface FlagOptions {
  analysisId?: string;
  labels?: Record<string, string>;
  /** A file, a preset, a policy in the console, or what `parsePolicy` gave. */
  policy?: string | ParsedPolicy;
  scratch?: string;
  /** Further paths that the job may read. */
  read?: readonly string[];
  /** Further paths that the job may read and write. */
  write?: readonly string[];
  enforce?: boolean;
  dryRun?: boolean;
  failClosed?: boolean;
  isolation?: IsolationChoice;
  image?: string;
  dockerfile?: string;
  keepContainer?: boolean;
  /** Bytes, or such as `2G`. */
  memory?: string | number;
  /** Such as `150%`. */
  cpu?: string;
  maxTasks?: number;
  timeoutMs?: number;
  /** Added to the job's minimal environment. */
  env?: Record<string, string | undefined>;
  /** Shows reviewers the end of the job's output. */
  captureOutput?: boolean;
  verify?: boolean;
  inspectOutput?: boolean;
  snapshot?: boolean;
  runtimeHooks?: boolean;
  profile?: string;
  auditLog?: string;
  resultFile?: string;
  offline?: boolean;
}

/** A stream is written to, and not ended. As with any pipe, the job waits while it is full. */
export type OutputTarget = "capture" | "inherit" | "ignore" | Writable;

export interface HostOptions {
  /** Where the job starts, and its default scratch folder. Default: the host's current folder. */
  cwd?: string;
  /** What the collector reads its settings from, such as the console's URL. Default: `process.env`. */
  collectorEnv?: Record<string, string | undefined>;
  /** Default: nothing. */
  stdin?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
  /** Default: `capture`. */
  stdout?: OutputTarget;
  stderr?: OutputTarget;
  /** How much of the end of each captured stream is kept. Default: 4 MiB. */
  maxOutputBytes?: number;
  /** Sends the job SIGTERM, and kills it two seconds later. The result still comes. */
  signal?: AbortSignal;
  sinks?: readonly EventSink[];
  /** How long sinks get to catch up after the job has ended. Default: 10 s. */
  sinkTimeoutMs?: number;
  /** How far each sink, and the iterator, may fall behind. Default: 16 MiB of JSON. */
  maxQueuedBytes?: number;
  /** Default: a store of this run's own. */
  violations?: ViolationStore;
}

export interface AuditedRunOptions extends FlagOptions, HostOptions {}
