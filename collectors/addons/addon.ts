import type { AuditEvent, RunOutcome } from "@/lib/events/types";
import type { RunRecord } from "@/lib/policy/run-record";
import type { PreparedJob, Recording } from "../backends/backend";
import type { EventSink } from "../recorder/run-log";

/** Why a job must not start. */
export interface Refusal {
  message: string;
  event?: AuditEvent;
}

/** What addons add to the run's record. */
export type Attachments = Pick<RunRecord, "output_tail" | "changes">;

/** An optional part of a run, which a flag asks for. A run calls these in the order in which they stand here. */
export interface Addon {
  /** May add degradations to the job, or replace its streams. */
  prepare?(job: PreparedJob): Promise<void>;
  /** For slow work that a refused run is spared. If it throws, nothing is recorded and the job does not start. */
  begin?(job: PreparedJob): Promise<void>;
  /** Gives a sink, which gets every event of the run. */
  follow?(record: RunRecord): EventSink;
  beforeStart?(recording: Recording): Refusal | undefined;
  /** Waits for what the job left under way. The outcome is settled only afterwards. */
  drain?(): Promise<void>;
  /** It must not reject, since the run's result matters more. */
  afterExit?(recording: Recording, outcome: RunOutcome): Promise<Attachments>;
  /** No event follows this, not even of a loss in delivery. */
  afterDelivery?(record: RunRecord): void;
  /** At any time: the collector got this signal. */
  interrupt?(signal: number): void;
}
