import type { AuditEvent, RunChanges, RunMode, RunOutcome, RunResources, Severity } from "@/lib/events/types";
import type { RunPlan } from "../plan/run-plan";
import type { Degradation } from "../recorder/event-recorder";

/** What `--result` writes. */
export interface RunResult {
  run_id: string;
  analysis_id: string | null;
  outcome: RunOutcome;
  /** What `run` exits with. */
  exit_code: number;
  /** The job's own status, 128 + N for a signal. Null if it never ran. */
  job_exit_code: number | null;
  /** Why the run was stopped, was refused or failed, or which limit its job ran into. */
  cause: { message: string; event?: AuditEvent } | null;
  mode: RunMode | null;
  /** `version` is null for a file, and 0 for a preset as it is built in. */
  policy: { name: string; source: string | null; version: number | null; hash: string } | null;
  /** The ids of the exceptions that the run was under. */
  exceptions: string[];
  isolation: string | null;
  /** Why it is that level. */
  isolation_reason: string | null;
  /** What the job ran in. `digest` is the image's id: the hash of its configuration, which names its layers. */
  image: { name: string; digest: string } | null;
  /** Attempts that the policy denied, as sums of `count`. */
  denials: { total: number; by_severity: Partial<Record<Severity, number>> };
  /** The first of the most severe. */
  worst_denial: AuditEvent | null;
  /** In a dry run: enforcement would have stopped the job. */
  would_quarantine: boolean;
  degradations: Degradation[];
  /** One-line fixes for what commonly trips a job. */
  hints: string[];
  /** What the job saved in its own home or left in its own /tmp, by real path. At most the first 100. */
  saved_files: string[];
  /** The CI files that the job changed, and the protected files that it removed. */
  protected_changes: { path: string; change: string }[];
  /** The names of the collector's variables that the job did not get. */
  withheld_variables: string[];
  resources: RunResources | null;
  /** With `--snapshot`. */
  changes?: Omit<RunChanges, "files">;
  /** Events that the console does not have yet. */
  undelivered_events: number;
  run_url: string | null;
  review_url: string | null;
}

export function planInResult({
  analysisId,
  mode,
  policy: { record, policy },
}: RunPlan): Pick<RunResult, "analysis_id" | "mode" | "policy" | "exceptions"> {
  const { name, source = null, version = null, hash } = record;
  const exceptions = policy.exceptions.map(({ id }) => id);
  return { analysis_id: analysisId, mode, policy: { name, source, version, hash }, exceptions };
}

export function countsOf({
  before,
  after,
  kept,
  added,
  modified,
  deleted,
}: RunChanges): RunResult["changes"] {
  return { before, after, kept, added, modified, deleted };
}

/** The result of a run whose job never started. */
export function unstartedResult(
  runId: string,
  outcome: RunOutcome,
  status: number,
  message: string,
): RunResult {
  return {
    run_id: runId,
    analysis_id: null,
    outcome,
    exit_code: status,
    job_exit_code: null,
    cause: { message },
    mode: null,
    policy: null,
    exceptions: [],
    isolation: null,
    isolation_reason: null,
    image: null,
    denials: { total: 0, by_severity: {} },
    worst_denial: null,
    would_quarantine: false,
    degradations: [],
    hints: [],
    saved_files: [],
    protected_changes: [],
    withheld_variables: [],
    resources: null,
    undelivered_events: 0,
    run_url: null,
    review_url: null,
  };
}
