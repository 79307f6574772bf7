// A run records the policy, exceptions and facts that judged it, so its type belongs here and not with the events.

import type { RunMode, Severity, EntryScript, RunOutcome, RunResources, RunChanges } from "../events/types";
import type { RunFacts } from "./context";
import type { PolicyException } from "./exception";
import type { PolicySource } from "./names";

/** The `run` of an ingest batch. */
export interface RunRecord {
  id: string;
  analysis_id: string;
  command: string[];
  host: string;
  mode: RunMode;
  started_at: string;
  policy?: {
    name: string;
    hash: string;
    yaml: string;
    source?: PolicySource;
    version?: number;
    assignment?: string;
  };
  exceptions?: PolicyException[];
  facts?: RunFacts;
  quarantine_at?: Severity;
  isolation?: string;
  home?: string;
  scratch?: string;
  labels?: Record<string, string>;
  collector_version?: string;
  /** Sent until the console has acknowledged it once. */
  entry_script?: EntryScript;
  /** This and the rest come with the last batch. */
  finished_at?: string;
  /** Its collector died, and whoever took over its spool has ended it. */
  cut_short?: boolean;
  exit_code?: number;
  last_seq?: number;
  outcome?: RunOutcome;
  resources?: RunResources;
  /** The end of what the job printed, redacted, when the run captured it. */
  output_tail?: string;
  changes?: RunChanges;
}
