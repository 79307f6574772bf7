import { ResourceMeter } from "@/collectors/linux/proc/resource-meter";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { JobEnd } from "@/collectors/sandbox/gate/settings";
import { EXIT } from "@/lib/node/system/exit-status";
import { Sampler, type SamplerSettings } from "./sampler";
import type { Target } from "./target";
import { startTimeMs } from "./watched-context";

/** Learns of the job's calls from somewhere other than /proc, and passes them to the sampler's parts. */
export interface Observer {
  start(): void;
  /** Resolves once all that the job has done so far has been judged. */
  catchUp(): Promise<void>;
  finish(): void;
}

export interface WatchSettings extends Pick<SamplerSettings, "kernel" | "hardLinks"> {
  observe?(recorder: EventRecorder, sampler: Sampler): Observer;
  /** The observer has seen the job from its first call, so a first sample would only repeat that. */
  isSeenFromStart?: boolean;
}

/** A job that something else started, from when the collector begins to watch it. */
export class WatchedJob {
  readonly ended: Promise<JobEnd>;
  private readonly meter = new ResourceMeter();
  private readonly sampler: Sampler;
  private readonly observer: Observer | undefined;
  private end: (how: JobEnd) => void = () => {};
  private isAsking = false;
  private isOver = false;

  constructor(
    private readonly target: Target,
    recorder: EventRecorder,
    { observe, isSeenFromStart, ...settings }: WatchSettings,
  ) {
    this.sampler = new Sampler(recorder, {
      ...settings,
      scope: target.scope,
      stdio: target.stdio,
      user: target.folders.user,
      startedAtMs: startTimeMs(target.main),
      onProcesses: (pids) => void this.onProcesses(pids),
    });
    this.observer = observe?.(recorder, this.sampler);
    this.ended = new Promise<JobEnd>((resolve) => (this.end = resolve)).then(async (end) => {
      this.isOver = true;
      await this.observer?.catchUp();
      this.observer?.finish();
      await this.sampler.finish();
      return { ...end, resources: this.meter.finish() };
    });
    this.meter.join(target.scope().map(({ pid }) => pid));
    this.sampler.start(!isSeenFromStart);
    this.observer?.start();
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
    // The last process may have left an orphan that only the observer knows of.
    await this.observer?.catchUp();
    if (!(await this.target.willGoOn()) && this.target.scope().length === 0) this.end({ hasNoStatus: true });
    this.isAsking = false;
  }
}
