import { randomUUID } from "node:crypto";
import { describeEvent } from "@/lib/events/describe";
import type { AnalysisStatus } from "@/lib/events/types";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import type { Addon, Attachments } from "../addons/addon";
import type { Backend, PreparedJob, Recording } from "../backends/backend";
import { runUrl } from "../delivery/client";
import { SIGNAL } from "../linux/constants";
import type { KnownStatus } from "../plan/analysis-status";
import type { RunOptions } from "../plan/options";
import { planRun, type RunPlan } from "../plan/run-plan";
import type { Job } from "../sandbox/gate/job";
import type { JobEnd } from "../sandbox/gate/settings";
import { hintsOnView } from "../sandbox/view/grant-hints";
import { openAddons } from "./parts";
import { Reporting } from "./reporting";
import { countsOf, planInResult, unstartedResult, type RunResult } from "./result";

/** How long a job that has run out of time gets to tidy up. */
const GRACE_MS = 2000;

export interface RunHooks {
  /** A line for the person running the job. */
  notice(line: string): void;
  /** Job control has stopped the job's main process. */
  suspended(): void;
  /** The status to exit with when the run cannot be prepared. By default, 125. */
  statusFor?(error: unknown): number;
}

type Conclusion = Pick<RunResult, "outcome" | "exit_code" | "cause">;

const refused = (exit_code: number, ...lines: string[]): Conclusion => ({
  outcome: "refused",
  exit_code,
  cause: { message: lines.join("\n") },
});

function reviewUrl({ link, analysisId }: RunPlan): string | null {
  return link ? `${link.config.url}/senate/reviews?analysis_id=${encodeURIComponent(analysisId)}` : null;
}

function statusOf({ ending }: JobEnd): number | undefined {
  return ending?.signal ? EXIT.signalBase + ending.signal : ending?.exitCode;
}

/** The lifecycle of `run` and `watch`: plan, prepare, refuse or start, conclude, deliver, and clean up. */
export class AuditedRun {
  readonly id = randomUUID();
  /** What `~` stands for, once that is known. */
  home: string | undefined;
  /** Something else started the job, so the result's exit code is not the job's. */
  isAttached = false;
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly calledOff = new AbortController();
  private job: Pick<Job, "stop" | "signal"> | undefined;
  private addons: Addon[] = [];
  /** Set when the collector ends the job for a reason other than a violation. */
  private interruption: Conclusion | undefined;

  constructor(
    private options: RunOptions,
    private readonly hooks: RunHooks,
  ) {}

  /** Passes a signal on to the job. Before the job has started, it calls the run off. */
  signal(signal: number): void {
    for (const addon of this.addons) addon.interrupt?.(signal);
    if (this.job) return this.job.signal(signal);
    const cause = { message: "The run was interrupted before the job began." };
    this.interruption ??= { outcome: "failed", exit_code: EXIT.signalBase + signal, cause };
    this.calledOff.abort();
  }

  /** Never rejects: a failure is a result too. */
  async execute(loadingBackend: Backend | Promise<Backend>): Promise<RunResult> {
    try {
      return await this.prepareAndRun(await loadingBackend);
    } catch (error) {
      const calledOff = this.calledOff.signal.aborted ? this.interruption : undefined;
      const outcome = error instanceof UserError ? "refused" : "failed";
      const status = this.hooks.statusFor?.(error) ?? EXIT.collectorFailed;
      const result = { ...unstartedResult(this.id, outcome, status, messageOf(error)), ...calledOff };
      return { ...result, analysis_id: this.options.analysisId ?? null, mode: this.options.mode };
    } finally {
      await this.cleanUp();
    }
  }

  private async prepareAndRun(backend: Backend): Promise<RunResult> {
    const plan = await planRun(this.id, this.options, backend, {
      notice: this.hooks.notice,
      defer: (cleanUp) => void this.cleanUps.push(cleanUp),
      signal: this.calledOff.signal,
    });
    this.options = plan.options;
    this.addons = await openAddons(plan);
    const job = await backend.prepare(plan);
    this.home = job.context.home;
    this.isAttached = job.isAttached ?? false;
    for (const addon of this.addons) await addon.prepare?.(job);
    // The console was asked when the plan was made, so that preparing and waiting for it overlap.
    const known = await plan.knownStatus;
    plan.analysisId = known.analysisId ?? plan.analysisId;
    job.degradations.push(...plan.degradations);

    for (const addon of this.addons) if (!this.refusal(plan, job, known)) await addon.begin?.(job);
    const refusal = this.refusal(plan, job, known);
    if (!refusal) return this.run(plan, job, known.status);
    const review_url = known.status === "active" || known.isHeldElsewhere ? null : reviewUrl(plan);
    const result = { ...unstartedResult(this.id, refusal.outcome, refusal.exit_code, ""), ...refusal };
    return { ...result, ...planInResult(plan), degradations: job.degradations, review_url };
  }

  private refusal(
    plan: RunPlan,
    job: PreparedJob,
    { status, statusNote }: KnownStatus,
  ): Conclusion | undefined {
    if (status !== "active" && !job.isAttached) {
      const message = `Analysis ${plan.analysisId} is ${status}, and may not run until a reviewer releases it.`;
      return refused(EXIT.stoppedByPolicy, message, ...(statusNote ? [statusNote] : []));
    }
    const messages = job.degradations.map(({ message }) => message);
    if (plan.options.failClosed && messages.length > 0)
      return refused(EXIT.collectorFailed, "--fail-closed allows no degradation:", ...messages);
    return this.interruption;
  }

  private async run(plan: RunPlan, job: PreparedJob, status: AnalysisStatus): Promise<RunResult> {
    const { context } = job;
    const onStatus = (now: AnalysisStatus): void =>
      this.stopFor(now, job.isAttached ? `is ${now}` : `was ${now} while this job ran`);
    const reporting = new Reporting(plan, job, onStatus);
    const { log, recorder, record } = reporting;
    for (const addon of this.addons) if (addon.follow) log.addSink(addon.follow(record));
    reporting.begin(job.reason, job.degradations);
    const [unsafe] = this.addons.flatMap((addon) => addon.beforeStart?.(reporting) ?? []);
    if (unsafe) this.interruption = { outcome: "refused", exit_code: EXIT.stoppedByPolicy, cause: unsafe };
    onStatus(status);

    const end = unsafe ? {} : await this.startAndWait(job, reporting);
    await job.drain?.(reporting, this.interruption !== undefined);
    for (const addon of this.addons) await addon.drain?.();
    const found = job.finish?.(reporting, end);
    recorder.flushAll();
    const conclusion = this.conclude(end, reporting);
    const attachments: Attachments = {};
    for (const addon of this.addons)
      Object.assign(attachments, await addon.afterExit?.(reporting, conclusion.outcome));

    const hasFailed = conclusion.outcome === "completed" && conclusion.exit_code !== 0;
    const result: RunResult = {
      ...unstartedResult(this.id, conclusion.outcome, conclusion.exit_code, ""),
      ...conclusion,
      ...planInResult(plan),
      job_exit_code: statusOf(end) ?? null,
      isolation: job.level,
      isolation_reason: job.reason,
      image: job.image ?? null,
      denials: log.denials,
      worst_denial: log.worstDenial ?? null,
      would_quarantine: !recorder.enforcing && log.violation !== undefined,
      degradations: log.degradations,
      hints: [...log.hints, ...hintsOnView(plan.options.command, context, log, hasFailed)],
      saved_files: found?.savedFiles ?? [],
      protected_changes: log.protectedChanges,
      withheld_variables: context.withheldVariables ?? [],
      resources: end.resources ?? null,
      changes: attachments.changes && countsOf(attachments.changes),
      run_url: plan.link ? runUrl(plan.link.config, this.id) : null,
      review_url: conclusion.outcome === "stopped" ? reviewUrl(plan) : null,
    };
    const { record: closed, undelivered } = await reporting.finish(result, attachments);
    for (const addon of this.addons) addon.afterDelivery?.(closed);
    return { ...result, undelivered_events: undelivered };
  }

  private async startAndWait(prepared: PreparedJob, recording: Recording): Promise<JobEnd> {
    const job = await prepared.start(recording, this.hooks.suspended);
    this.job = job;
    if (this.interruption) job.stop();
    const { timeoutMs } = this.options;
    if (timeoutMs === undefined) return job.ended;
    const timers = [
      setTimeout(() => this.timeOut(recording, timeoutMs), timeoutMs),
      setTimeout(() => job.stop(), timeoutMs + GRACE_MS),
    ];
    return job.ended.finally(() => timers.forEach(clearTimeout));
  }

  private timeOut({ recorder }: Recording, timeoutMs: number): void {
    const message = `The job ran past its time limit of ${timeoutMs / 1000} s.`;
    this.interruption ??= { outcome: "timed_out", exit_code: EXIT.timedOut, cause: { message } };
    recorder.limitReached("timeout", message);
    this.job?.signal(SIGNAL.SIGTERM);
  }

  private stopFor(status: AnalysisStatus, phrase: string): void {
    if (status === "active" || this.options.mode === "dry-run") return;
    const cause = { message: `The analysis ${phrase}.` };
    this.interruption ??= { outcome: "stopped", exit_code: EXIT.stoppedByPolicy, cause };
    this.job?.stop();
  }

  private conclude(end: JobEnd, { log, recorder }: Recording): Conclusion {
    const event = recorder.enforcing ? log.violation : undefined;
    if (event) {
      const cause = { message: describeEvent(event, this.home), event };
      return { outcome: "stopped", exit_code: EXIT.stoppedByPolicy, cause };
    }
    if (this.interruption && !end.isLeftRunning) return this.interruption;
    const status = end.hasNoStatus ? 0 : statusOf(end);
    if (status !== undefined) {
      const cause = status !== 0 && log.limitReached ? { message: log.limitReached } : null;
      return { outcome: "completed", exit_code: status, cause };
    }
    const { message = "The job did not start.", status: failed = EXIT.collectorFailed } = end.failure ?? {};
    return { outcome: "failed", exit_code: failed, cause: { message } };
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
