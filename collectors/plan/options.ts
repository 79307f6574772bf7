import type { RunMode } from "@/lib/events/types";
import type { IsolationChoice } from "@/lib/events/isolation-levels";
import type { Limits } from "../sandbox/limits/flags";

/** The options that need no parsing. The command line, the library and the plan all use these names. */
export interface PlainOptions {
  /** By default, derived from the folder and the command. */
  analysisId?: string;
  scratch?: string;
  /** Further paths that the job may read. */
  read?: readonly string[];
  /** Further paths that the job may read and write. */
  write?: readonly string[];
  failClosed?: boolean;
  image?: string;
  dockerfile?: string;
  /** Run in the project's long-lived container, and not in a new one. */
  keepContainer?: boolean;
  /** Keep the end of the job's output for reviewers. The job then writes to pipes, not to a terminal. */
  captureOutput?: boolean;
  /** Scan the job's script first. */
  verify?: boolean;
  inspectOutput?: boolean;
  /** Snapshot the scratch folder first. */
  snapshot?: boolean;
  /** Have Node and Python report what their code asks of them. */
  runtimeHooks?: boolean;
  profile?: string;
  auditLog?: string;
  offline?: boolean;
}

export interface RunOptions extends PlainOptions {
  command: string[];
  labels: Record<string, string>;
  /** A file, a preset, or a policy in the console. */
  policy?: string;
  mode: RunMode;
  /** False when no flag gave the mode, which the policy's `rollout` then decides. */
  isModeChosen: boolean;
  isolation: IsolationChoice;
  limits: Limits;
  timeoutMs?: number;
  /** Added to the job's environment. */
  environment: Record<string, string>;
  /** A file that the job must leave alone, because the caller will write the result there. */
  resultFile?: string;
}
