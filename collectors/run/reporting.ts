import { hostname } from "node:os";
import type { AnalysisStatus } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { VERSION } from "@/lib/node/system/version";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import type { RunRecord } from "@/lib/policy/run-record";
import type { Attachments } from "../addons/addon";
import type { PreparedJob, Recording } from "../backends/backend";
import type { Delivery } from "../delivery/delivery";
import type { ConsoleLink } from "../plan/analysis";
import type { RunPlan } from "../plan/run-plan";
import { EventRecorder, type Degradation } from "../recorder/event-recorder";
import { RunLog } from "../recorder/run-log";
import { sanitiseCommand, sanitiseText } from "../recorder/sanitise";
import { readEntryScript } from "../sandbox/view/entry-script";
import type { RunResult } from "./result";

/** Where a run's events go: its log, the audit file and the console. */
export class Reporting implements Recording {
  readonly log: RunLog;
  readonly recorder: EventRecorder;
  readonly record: RunRecord;
  /** Read before the job can change it, and sent only if the run opens a task. */
  private readonly entryScript: RunRecord["entry_script"];
  private readonly delivery: Delivery | undefined;

  constructor(
    { runId, analysisId, options, policy, link, auditLog, notice }: RunPlan,
    { context, level, isAttached }: PreparedJob,
    onStatus: (status: AnalysisStatus) => void,
  ) {
    const { home, scratch, ...facts } = context;
    this.log = new RunLog(policy.policy.quarantine_at, ({ message }) => notice(`Degraded: ${message}`));
    this.recorder = new EventRecorder(new Evaluator(policy.policy, context), options.mode, (event) =>
      this.log.record([event]),
    );
    this.record = {
      id: runId,
      analysis_id: analysisId,
      command: sanitiseCommand(options.command),
      host: hostname(),
      mode: options.mode,
      started_at: new Date().toISOString(),
      policy: policy.record,
      quarantine_at: policy.policy.quarantine_at,
      isolation: level,
      home,
      scratch,
      facts,
      exceptions: [...policy.policy.exceptions],
      labels: Object.fromEntries(
        Object.entries(options.labels).map(([key, value]) => [key, sanitiseText(value)]),
      ),
      collector_version: VERSION,
    };

    if (auditLog) {
      this.log.addSink((lines) => {
        try {
          auditLog.append(`${lines.join("\n")}\n`);
        } catch (error) {
          const message = `Events are missing from the audit log: ${messageOf(error)}`;
          // Later, so that this event follows the present ones in every sink.
          queueMicrotask(() => this.recorder.degrade({ id: "audit_log", message }));
        }
      });
    }
    if (!link) return;
    // A watched job was launched by something else, from a script that may since have changed.
    if (policy.policy.records.entry_script && !isAttached)
      this.entryScript = readEntryScript(options.command, this.recorder.evaluator);
    this.delivery = this.startDelivery(link, { onStatus, onProblem: notice });
  }

  private startDelivery(
    { config, Delivery }: ConsoleLink,
    hooks: { onStatus(status: AnalysisStatus): void; onProblem(line: string): void },
  ): Delivery {
    const delivery = new Delivery({
      config,
      spoolFolder: ownFolders().spool,
      run: this.record,
      withStop: this.recorder.enforcing ? { entry_script: this.entryScript } : undefined,
      ...hooks,
      onLoss: (loss) => this.recorder.degrade(loss),
    });
    let isHeld = false;
    this.log.addSink((lines, urgent) => {
      if (!isHeld && this.log.violation) {
        isHeld = true;
        delivery.recordStop(this.log.violation);
      }
      delivery.append(lines, urgent);
    });
    return delivery;
  }

  /** Records the first event, which says enough of the run for its log to be understood alone. */
  begin(reason: string, degradations: Degradation[]): void {
    const { isolation: level, home, scratch, facts } = this.record;
    const folders = {
      home,
      scratch,
      private_folder: facts?.privateFolder,
      job_home: facts?.jobHome,
      private_temporary: facts?.privateTemporary,
      temporary_folder: facts?.temporaryFolder,
    };
    this.recorder.note({
      kind: "other",
      target: "isolation",
      detail: { level, message: reason, ...folders },
    });
    for (const degradation of degradations) this.recorder.degrade(degradation);
  }

  /** Closes the run's record. `undelivered` is the number of events that the console does not have. */
  async finish(
    { outcome, exit_code, resources }: RunResult,
    attachments: Attachments,
  ): Promise<{ record: RunRecord; undelivered: number }> {
    const ending = { finished_at: new Date().toISOString(), exit_code, outcome, last_seq: this.log.lastSeq };
    const record = { ...this.record, ...ending };
    const delivered = await this.delivery?.finish({
      ...record,
      resources: resources ?? undefined,
      entry_script: this.log.violation && this.recorder.enforcing ? this.entryScript : undefined,
      ...attachments,
    });
    return { record, undelivered: delivered?.undelivered ?? 0 };
  }
}
