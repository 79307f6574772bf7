import type { RunMode } from "@/lib/events/types";
import type { IsolationChoice } from "../sandbox/isolation/names";
import type { Limits } from "../sandbox/limits/flags";

export interface RunOptions {
  command: string[];
  /** By default, derived from the folder and the command. */
  analysisId?: string;
  labels: Record<string, string>;
  /** A file, a preset, or a policy in the console. */
  policy?: string;
  scratch?: string;
  /** Further paths that the job may read, and write. */
  read?: string[];
  write?: string[];
  mode: RunMode;
  /** False when no flag gave the mode, which the policy's `rollout` then decides. */
  isModeChosen: boolean;
  failClosed: boolean;
  isolation: IsolationChoice;
  image?: string;
  /** Its real path. */
  dockerfile?: string;
  /** Run in the project's long-lived container, and not in a new one. */
  keepContainer?: boolean;
  limits: Limits;
  timeoutMs?: number;
  /** Added to the job's environment. */
  environment: Record<string, string>;
  /** Keep the end of the job's output for reviewers. The job then writes to pipes, not to a terminal. */
  captureOutput: boolean;
  /** Scan the job's script first. */
  verify?: boolean;
  inspectOutput?: boolean;
  /** Snapshot the scratch folder first. */
  snapshot?: boolean;
  /** Have Node and Python report what their code asks of them. */
  runtimeHooks?: boolean;
  profile?: string;
  auditLog?: string;
  /** A file that the job must leave alone, because the caller will write the result there. */
  resultFile?: string;
  offline: boolean;
}
