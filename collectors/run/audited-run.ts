import { randomUUID } from "node:crypto";
import { describeEvent } from "@/lib/events/describe";
import type { AnalysisStatus, RunOutcome } from "@/lib/events/types";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { deny, type Decision } from "@/lib/policy/attempt";
import { PROTECTED_RULE } from "@/lib/policy/engine/file-rules";
import { isWithin } from "@/lib/text/path-map";
import { startJob } from "../backends/host/start-job";
import { servePauses } from "../backends/pausing";
import { runUrl } from "../delivery/client";
import { SIGNAL } from "../linux/constants";
import { ResourceMeter } from "../linux/proc/resource-meter";
import { analysisIdsOf } from "../plan/analysis";
import type { RunOptions } from "../plan/options";
import { loadRunConfig } from "../plan/run-config";
import type { Job, JobListener } from "../sandbox/gate/job";
import type { JobEnd } from "../sandbox/gate/settings";
import type { GateThread } from "../sandbox/gate/thread";
import { savedFiles } from "../sandbox/home/saved-files";
import { hintsOnView } from "../sandbox/view/grant-hints";
import { recordUnseenFiles } from "../sandbox/view/unseen-files";
import { prepareRun, type Prepared } from "./prepare";
import { Reporting, reviewUrl } from "./reporting";
import { policyInResult, unstartedResult, type RunResult } from "./result";

const SAMPLE_MS = 1000;
const FIRST_SAMPLE_MS = 100;
/** How long a job that has run out of time gets to tidy up. */
const GRACE_MS = 2000;

export interface RunHooks {
  /** A line for the person running the job. */
  notice(line: string): void;
  /** Job control has stopped the job's main process. */
  suspended(): void;
}

interface Conclusion {
  outcome: RunOutcome;
  status: number;
  cause: RunResult["cause"];
}

/** One job, from its options to its result. */
export class AuditedRun {
  readonly id = randomUUID();
  /** What `~` stands for, once that is known. */
  home: string | undefined;
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly calledOff = new AbortController();
  private job: Job | undefined;
  private snapshots: Prepared["snapshots"];
  private pids: number[] = [];
  /** Set when the collector ends the job for a reason other than a violation. */
  private interruption: Conclusion | undefined;

  constructor(
    private options: RunOptions,
    private readonly gate: GateThread,
    private readonly hooks: RunHooks,
  ) {}

  /** Passes a signal on to the job. Before the job has started, it calls the run off. */
  signal(signal: number): void {
    this.snapshots?.interrupt(signal);
    if (this.job) return this.job.signal(signal);
    const cause = { message: "The run was interrupted before the job began." };
    this.interruption ??= { outcome: "failed", status: EXIT.signalBase + signal, cause };
    this.calledOff.abort();
  }

  /** Never rejects: a failure is a result too. */
  async execute(): Promise<RunResult> {
    try {
      const defer = (cleanUp: () => unknown): number => this.cleanUps.push(cleanUp);
      const { notice } = this.hooks;
      const runConfig = await loadRunConfig(this.options, analysisIdsOf(this.options), notice);
      this.options = { ...this.options, mode: runConfig.mode };
      const prepared = await prepareRun(this.id, this.options, runConfig, {
        notice,
        defer,
        signal: this.calledOff.signal,
      });
      this.home = prepared.context.home;
      this.snapshots = prepared.snapshots;
      if (!this.refusal(prepared)) await this.snapshots?.begin(prepared);
      const refusal = this.refusal(prepared);
      return refusal ? this.refuse(prepared, refusal) : await this.runJob(prepared);
    } catch (error) {
      const calledOff = this.calledOff.signal.aborted ? this.interruption : undefined;
      const outcome = calledOff?.outcome ?? (error instanceof UserError ? "refused" : "failed");
      const message = calledOff?.cause?.message ?? messageOf(error);
      const result = unstartedResult(this.id, outcome, calledOff?.status ?? EXIT.collectorFailed, message);
      return { ...result, analysis_id: this.options.analysisId ?? null, mode: this.options.mode };
    } finally {
      await this.gate.close();
      await this.cleanUp();
    }
  }

  private refusal({ status, statusNote, analysisId, degradations }: Prepared): Conclusion | undefined {
    if (status !== "active") {
      const decision = `Analysis ${analysisId} is ${status}, and may not run until a reviewer releases it.`;
      const message = statusNote ? `${decision}\n${statusNote}` : decision;
      return { outcome: "refused", status: EXIT.stoppedByPolicy, cause: { message } };
    }
    if (this.options.failClosed && degradations.length > 0) {
      const message = [
        "--fail-closed allows no degradation:",
        ...degradations.map((each) => each.message),
      ].join("\n");
      return { outcome: "refused", status: EXIT.collectorFailed, cause: { message } };
    }
    return this.interruption;
  }

  private refuse(prepared: Prepared, { outcome, status, cause }: Conclusion): RunResult {
    return {
      ...unstartedResult(this.id, outcome, status, cause?.message ?? ""),
      analysis_id: prepared.analysisId,
      mode: this.options.mode,
      ...policyInResult(prepared.policy),
      degradations: prepared.degradations,
      review_url: prepared.status === "active" || prepared.isHeldElsewhere ? null : reviewUrl(prepared),
    };
  }

  private async runJob(prepared: Prepared): Promise<RunResult> {
    const { mode } = this.options;
    const onStatus = (status: AnalysisStatus): void => this.onStatus(status);
    const reporting = new Reporting(this.id, this.options, prepared, { notice: this.hooks.notice, onStatus });
    const { log, recorder } = reporting;
    const { level, reason } = prepared.containment;
    reporting.begin(reason, prepared.degradations);
    const unsafe = prepared.verified?.report(log, this.hooks.notice);
    if (unsafe) this.interruption = { outcome: "refused", status: EXIT.stoppedByPolicy, cause: unsafe };

    const meter = new ResourceMeter();
    const startedAtMs = Date.now();
    prepared.inspection?.reportTo(reporting);
    const takeLastReports = prepared.runtimeHooks?.listen(recorder, (event) => log.record([event]));
    const end: JobEnd = unsafe ? {} : await this.watchJob(prepared, reporting, meter);
    takeLastReports?.();
    if (!log.violation && !this.interruption) await prepared.network?.drain();
    prepared.network?.close();
    const outputTail = await prepared.capture?.finish();
    this.checkProtectedFiles(prepared, reporting, end);
    recorder.flushAll();

    const { outcome, status, cause } = this.conclude(end, reporting);
    const hasFailed = outcome === "completed" && status !== 0;
    const changes = await this.snapshots?.finish(recorder, {
      kept: outcome === "stopped",
      isSent: !!prepared.console,
    });
    const result: RunResult = {
      run_id: this.id,
      analysis_id: prepared.analysisId,
      outcome,
      exit_code: status,
      job_exit_code: statusOf(end) ?? null,
      cause,
      mode,
      ...policyInResult(prepared.policy),
      isolation: level,
      isolation_reason: reason,
      image: prepared.containment.container?.image ?? null,
      denials: log.denials,
      worst_denial: log.worstDenial ?? null,
      would_quarantine: mode === "dry-run" && log.violation !== undefined,
      degradations: log.degradations,
      hints: [...log.hints, ...hintsOnView(this.options.command, prepared.context, log, hasFailed)],
      saved_files: savedFiles(prepared, this.id, startedAtMs, this.hooks.notice),
      protected_changes: log.protectedChanges,
      withheld_variables: prepared.context.withheldVariables ?? [],
      resources: end.resources ?? meter.finish(end.usage),
      ...(changes && { changes: changes.summary }),
      undelivered_events: 0,
      run_url: prepared.console ? runUrl(prepared.console.config, this.id) : null,
      review_url: outcome === "stopped" ? reviewUrl(prepared) : null,
    };
    const captured = {
      output_tail: outputTail,
      changes: changes && { ...changes.summary, files: changes.files },
    };
    return { ...result, undelivered_events: await reporting.finish(result, captured) };
  }

  private async watchJob(prepared: Prepared, reporting: Reporting, meter: ResourceMeter): Promise<JobEnd> {
    const { recorder, log } = reporting;
    const timers: NodeJS.Timeout[] = [];
    const listener: JobListener = {
      events: (events) => {
        log.record(events);
        recordUnseenFiles(events, recorder, prepared.containment.container !== undefined);
      },
      processes: (pids) => {
        const isFirst = this.pids.length === 0;
        this.pids = pids;
        if (isFirst) timers.push(setTimeout(() => meter.sample(this.pids), FIRST_SAMPLE_MS));
      },
      suspended: this.hooks.suspended,
    };
    const job = await startJob(this.options, prepared, this.gate, recorder, listener);
    this.job = job;
    if (this.interruption) job.stop();
    servePauses(prepared.post, job, { pids: () => this.pids, recorder, notice: this.hooks.notice });
    // The gate stops the job for what it sees itself. This is for the proxy and the resolver.
    log.addSink(() => recorder.cause && job.stop());
    const limits = prepared.containment.limits.monitor({
      recorder,
      pids: () => this.pids,
      stop: () => job.stop(),
    });
    timers.push(setInterval(() => meter.sample(this.pids), SAMPLE_MS));
    const { timeoutMs } = this.options;
    if (timeoutMs !== undefined) {
      timers.push(setTimeout(() => this.timeOut(reporting, timeoutMs), timeoutMs));
      timers.push(setTimeout(() => job.stop(), timeoutMs + GRACE_MS));
    }
    const end = await job.ended.catch((error: unknown): JobEnd => {
      return { failure: { message: `The gate failed: ${messageOf(error)}`, status: EXIT.collectorFailed } };
    });
    timers.forEach(clearTimeout);
    limits.finish(end.ending);
    return end;
  }

  private timeOut({ recorder }: Reporting, timeoutMs: number): void {
    const message = `The job ran past its time limit of ${timeoutMs / 1000} s.`;
    this.interruption ??= { outcome: "timed_out", status: EXIT.timedOut, cause: { message } };
    recorder.limitReached("timeout", message);
    this.job?.signal(SIGNAL.SIGTERM);
  }

  private onStatus(status: AnalysisStatus): void {
    if (status === "active" || this.options.mode === "dry-run") return;
    const cause = { message: `The analysis was ${status} while this job ran.` };
    this.interruption ??= { outcome: "stopped", status: EXIT.stoppedByPolicy, cause };
    this.job?.stop();
  }

  private checkProtectedFiles(
    { containment, auditLog }: Prepared,
    { recorder, log }: Reporting,
    end: JobEnd,
  ): void {
    const hasFailed = log.degradations.some(({ id }) => id === "audit_log");
    const isLogChanged = auditLog?.path !== undefined && !auditLog.isIntact && !hasFailed;
    if (end.madeEveryWrite) {
      if (isLogChanged)
        recorder.degrade({
          id: "audit_log",
          message: `Another program changed ${auditLog.path} during the run.`,
        });
      return;
    }
    const message =
      "It changed during the run by no call that the gate allowed: a raced write, or another program's.";
    const record = (target: string, decision: Decision): unknown =>
      recorder.record(
        { kind: "fs_write", target, detail: { op: "write", detected: true, message } },
        decision,
        "none",
      );
    for (const path of containment.protectedFiles?.changed() ?? []) {
      const decision = recorder.evaluator.judge({ kind: "fs_write", op: "write", path, exists: true });
      const isExplained = [...log.unplanted].some((written) => isWithin(written, path));
      if (!decision.allowed && (!isExplained || decision.protection?.kind === "git config"))
        record(path, decision);
    }
    if (isLogChanged) record(auditLog.path ?? "", deny("high", PROTECTED_RULE));
  }

  private conclude(end: JobEnd, { log }: Reporting): Conclusion {
    const event = this.options.mode === "enforce" ? log.violation : undefined;
    if (event) {
      const cause = { message: describeEvent(event, this.home), event };
      return { outcome: "stopped", status: EXIT.stoppedByPolicy, cause };
    }
    if (this.interruption) return this.interruption;
    const status = statusOf(end);
    if (status !== undefined) {
      const cause = status !== 0 && log.limitReached ? { message: log.limitReached } : null;
      return { outcome: "completed", status, cause };
    }
    const { message = "The job did not start.", status: failed = EXIT.collectorFailed } = end.failure ?? {};
    return { outcome: "failed", status: failed, cause: { message } };
  }

  private async cleanUp(): Promise<void> {
    for (const cleanUp of this.cleanUps.toReversed()) {
      try {
        await cleanUp();
      } catch (error) {
        this.hooks.notice(`Could not clean up after the run: ${messageOf(error)}`);
      }
    }
  }
}

function statusOf({ ending }: JobEnd): number | undefined {
  return ending?.signal ? EXIT.signalBase + ending.signal : ending?.exitCode;
}
