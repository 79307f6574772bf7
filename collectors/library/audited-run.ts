import type { AuditEvent } from "@/lib/events/types";
import type { RunResult } from "../run/result";
import { HostedRun } from "./hosted-run";
import { requestFor } from "./read-options";
import type { AuditedRunOptions } from "./run-options";
import type { SinkReport } from "./sink-feeder";
import type { ViolationStore } from "./violation-store";

export interface AuditedRunResult extends RunResult {
  /** What the job printed, if it was captured, as UTF-8. The collector adds nothing. */
  stdout: string;
  stderr: string;
  /** The `<sandbox_violations>` block, or "" if nothing was denied. It comes apart from what the job can write to. */
  violations_block: string;
  /** What `run` would have told a person: degradations, hints and the summary. */
  notices: string[];
  aborted: boolean;
  /** One for each sink, in their order. */
  sinks: SinkReport[];
  /** Events that the host was too busy to take, and the bytes cut from the start of captured output. */
  dropped: { events: number; stdout_bytes: number; stderr_bytes: number };
}

/** A run under way. Its events can be iterated once, from the first, and need not be. */
export interface AuditedRun extends AsyncIterable<AuditEvent> {
  /** Never rejects: a refusal or a failure is a result too. */
  readonly result: Promise<AuditedRunResult>;
  readonly violations: ViolationStore;
}

/** Starts a job under audit, as `sandbox-audit run` does. Throws a `TypeError` for a malformed command or option. */
export function auditedRun(command: readonly string[], options: AuditedRunOptions = {}): AuditedRun {
  return new HostedRun(requestFor(command, options), { ...options });
}
