import { randomUUID } from "node:crypto";
import { describeEvent } from "@/lib/events/describe";
import type { AnalysisStatus } from "@/lib/events/types";
import { EXIT } from "@/lib/node/system/exit-status";
import type { Kernel } from "../backends/sampled/process-control";
import { readStdio, Sampler } from "../backends/sampled/sampler";
import type { Target } from "../backends/sampled/target";
import { startTimeMs } from "../backends/sampled/watched-context";
import { runUrl } from "../delivery/client";
import { ResourceMeter } from "../linux/proc/resource-meter";
import type { RunOptions } from "../plan/options";
import { Reporting, reviewUrl } from "./reporting";
import { policyInResult, unstartedResult, type RunResult } from "./result";
import type { PreparedWatch } from "./watch-prepare";

type Conclusion = Pick<RunResult, "outcome" | "exit_code" | "cause">;

const COMPLETED: Conclusion = { outcome: "completed", exit_code: 0, cause: null };
const stopped = (cause: RunResult["cause"]): Conclusion => ({
  outcome: "stopped",
  exit_code: EXIT.stoppedByPolicy,
  cause,
});

/** The audit of one job that something else started. */
export class WatchedRun {
  readonly id = randomUUID();
  private readonly meter = new ResourceMeter();
  private readonly reporting: Reporting;
  private readonly sampler: Sampler;
  private conclude: (conclusion: Conclusion) => void = () => {};
  private readonly concluded = new Promise<Conclusion>((resolve) => (this.conclude = resolve));
  private isAsking = false;
  /** The last delivery can still bring a status, which must not kill a job that was let go. */
  private isOver = false;

  constructor(
    private readonly options: RunOptions,
    private readonly target: Target,
    private readonly prepared: PreparedWatch,
    { kernel, notice }: { kernel: Kernel | undefined; notice(line: string): void },
  ) {
    const onStatus = (status: AnalysisStatus): void => this.onStatus(status);
    this.reporting = new Reporting(this.id, options, prepared, { notice, onStatus });
    this.sampler = new Sampler(this.reporting.recorder, {
      scope: target.scope,
      kernel,
      stdio: readStdio(target.main.pid),
      startedAtMs: startTimeMs(target.main),
      hardLinks: prepared.hardLinks,
      onProcesses: (pids) => void this.onProcesses(pids),
    });
  }

  /** Stops watching, and leaves the job alone. */
  interrupt(signal: number): void {
    const cause = { message: "Watching was interrupted. The job was left running." };
    this.conclude({ outcome: "failed", exit_code: EXIT.signalBase + signal, cause });
  }

  async execute(): Promise<RunResult> {
    const { prepared, reporting } = this;
    const { log, recorder } = reporting;
    const { mode } = this.options;
    reporting.begin("The job is sampled from outside, and nothing confines it.", prepared.degradations);
    this.meter.sample(this.target.scope().map(({ pid }) => pid));
    this.sampler.start();
    this.onStatus(prepared.status);
    const ending = await this.concluded;
    this.isOver = true;
    await this.sampler.finish();
    recorder.flushAll();

    const event = recorder.enforcing ? log.violation : undefined;
    const conclusion = event
      ? stopped({ message: describeEvent(event, prepared.context.home), event })
      : ending;
    const result: RunResult = {
      ...unstartedResult(this.id, conclusion.outcome, conclusion.exit_code, ""),
      analysis_id: prepared.analysisId,
      cause: conclusion.cause,
      mode,
      ...policyInResult(prepared.policy),
      isolation: prepared.containment.level,
      denials: log.denials,
      worst_denial: log.worstDenial ?? null,
      would_quarantine: mode === "dry-run" && log.violation !== undefined,
      degradations: log.degradations,
      hints: [...log.hints],
      resources: this.meter.finish(),
      run_url: prepared.console ? runUrl(prepared.console.config, this.id) : null,
      review_url: conclusion.outcome === "stopped" ? reviewUrl(prepared) : null,
    };
    return { ...result, undelivered_events: await reporting.finish(result) };
  }

  private async onProcesses(pids: number[]): Promise<void> {
    if (pids.length > 0) return void this.meter.sample(pids);
    if (this.sampler.hasKilled) return this.conclude(COMPLETED);
    if (this.isAsking) return;
    this.isAsking = true;
    if (!(await this.target.willGoOn())) this.conclude(COMPLETED);
    this.isAsking = false;
  }

  private onStatus(status: AnalysisStatus): void {
    if (status === "active" || this.options.mode === "dry-run" || this.isOver) return;
    this.conclude(stopped({ message: `The analysis is ${status}.` }));
    void this.sampler.kill();
  }
}
