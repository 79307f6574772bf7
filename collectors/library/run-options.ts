import type { Writable } from "node:stream";
import type { PlainOptions } from "../plan/options";
import type { IsolationChoice } from "@/lib/events/isolation-levels";
import type { ParsedPolicy } from "./policy";
import type { EventSink } from "./sink-feeder";
import type { ViolationStore } from "./violation-store";

/** Each is the flag of `run` with that name. Paths start from `cwd`. */
export interface FlagOptions extends PlainOptions {
  labels?: Record<string, string>;
  /** A file, a preset, a policy in the console, or what `parsePolicy` gave. */
  policy?: string | ParsedPolicy;
  enforce?: boolean;
  dryRun?: boolean;
  isolation?: IsolationChoice;
  /** Bytes, or such as `2G`. */
  memory?: string | number;
  /** Such as `150%`. */
  cpu?: string;
  maxTasks?: number;
  timeoutMs?: number;
  /** Added to the job's minimal environment. */
  env?: Record<string, string | undefined>;
  resultFile?: string;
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
