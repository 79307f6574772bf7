import type { RunContext } from "@/lib/policy/context";
import type { RunRecord } from "@/lib/policy/run-record";
import type { JobLocation, RunPlan } from "../plan/run-plan";
import type { Degradation, EventRecorder } from "../recorder/event-recorder";
import type { RunLog } from "../recorder/run-log";
import type { Job } from "../sandbox/gate/job";
import type { JobEnd } from "../sandbox/gate/settings";

/** One way to start and observe a job: on the host, in a container, or by sampling one that already runs. */
export interface Backend extends JobLocation {
  /** Throws a `UserError` if the job cannot be run as asked. What it sets up, it undoes through `plan.defer`. */
  prepare(plan: RunPlan): Promise<PreparedJob>;
}

/** Where the events of a run go. */
export interface Recording {
  record: RunRecord;
  log: RunLog;
  /** For what the main thread observes. The gate has its own, over the same policy. */
  recorder: EventRecorder;
}

export interface PreparedJob {
  /** The isolation level. Outside a backend it is only ever reported. */
  level: string;
  /** A sentence on why it is that level. */
  reason: string;
  image?: { name: string; digest: string };
  context: RunContext;
  /** Addons add theirs. */
  degradations: Degradation[];
  /** The descriptors that the job gets in place of the collector's 0 to 2. An addon may set them. */
  stdio?: number[];
  /** Something else started the job, so a run cannot be refused. It can only be stopped. */
  isAttached?: boolean;
  /** Lists the job as running before it has started. */
  register?(): Promise<void>;
  /** `onSuspended` is called when job control stops the job's main process. */
  start(recording: Recording, onSuspended: () => void): Promise<Pick<Job, "ended" | "stop" | "signal">>;
  /** Waits for what the job left under way, such as its last uploads. */
  drain?(recording: Recording, wasCutShort: boolean): Promise<void>;
  /** Records what can only be seen afterwards. It is also called for a job that an addon refused. */
  finish?(recording: Recording, end: JobEnd): { savedFiles: string[] };
}
