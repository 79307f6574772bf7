import { ResourceMeter } from "@/collectors/linux/proc/resource-meter";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { JobEnd } from "@/collectors/sandbox/gate/settings";
import { EXIT } from "@/lib/node/system/exit-status";
import { readStdio, Sampler, type SamplerSettings } from "./sampler";
import type { Target } from "./target";
import { startTimeMs } from "./watched-context";

/** A job that something else started, from when the collector begins to sample it. */
export class WatchedJob {
  readonly ended: Promise<JobEnd>;
  private readonly meter = new ResourceMeter();
  private readonly sampler: Sampler;
  private end: (how: JobEnd) => void = () => {};
  private isAsking = false;
  private isOver = false;

  constructor(
    private readonly target: Target,
    recorder: EventRecorder,
    settings: Pick<SamplerSettings, "kernel" | "hardLinks">,
  ) {
    this.sampler = new Sampler(recorder, {
      ...settings,
      scope: target.scope,
      stdio: readStdio(target.main.pid),
      startedAtMs: startTimeMs(target.main),
      onProcesses: (pids) => void this.onProcesses(pids),
    });
    this.ended = new Promise<JobEnd>((resolve) => (this.end = resolve)).then(async (end) => {
      this.isOver = true;
      await this.sampler.finish();
      return { ...end, resources: this.meter.finish() };
    });
    this.meter.sample(target.scope().map(({ pid }) => pid));
    this.sampler.start();
  }

  stop(): void {
    // The last delivery can still bring a status, which must not kill a job that was let go.
    if (!this.isOver) void this.sampler.kill();
  }

  /** Ends the watching, and leaves the job alone. */
  signal(signal: number): void {
    if (this.sampler.hasKilled) return;
    const message = "Watching was interrupted. The job was left running.";
    this.end({ failure: { message, status: EXIT.signalBase + signal }, isLeftRunning: true });
  }

  private async onProcesses(pids: number[]): Promise<void> {
    if (pids.length > 0) return void this.meter.sample(pids);
    if (this.sampler.hasKilled) return this.end({ hasNoStatus: true });
    if (this.isAsking) return;
    this.isAsking = true;
    if (!(await this.target.willGoOn())) this.end({ hasNoStatus: true });
    this.isAsking = false;
  }
}
