import { readOpenFile, readOpenFiles, type OpenFile } from "@/collectors/linux/proc/open-files";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { FileWatch, type FileSettings } from "./files";
import { killJob } from "./kill-job";
import { currentStat, type Kernel } from "./process-control";
import { ProcessWatch, viewOf, type Member } from "./processes";
import type { Scope } from "./scope";
import { SocketWatch } from "./sockets";

/** Open files are read at every tick; processes and sockets at every other. */
const TICK_MS = 500;

export interface SamplerSettings extends FileSettings {
  scope: Scope;
  kernel: Kernel | undefined;
  /** The collector's own child, whose exit is left for `lastLook` to record with its status. */
  mainPid?: number;
  /** After each reading of the process tree. */
  onProcesses(pids: number[]): void;
}

export function readStdio(pid: number): OpenFile[] {
  return [0, 1, 2].flatMap((descriptor) => readOpenFile(pid, descriptor) ?? []);
}

/** Looks at a job through /proc, judges what it finds, and kills the job at a violation. */
export class Sampler {
  readonly processes: ProcessWatch;
  readonly files: FileWatch;
  readonly sockets: SocketWatch;
  /** The kernel's sensors feed the three parts above, so samples only look for the job's end. */
  isSensed = false;
  private timer: NodeJS.Timeout | undefined;
  private killing: Promise<void> | undefined;
  private readonly killed = new Set<number>();

  constructor(
    private readonly recorder: EventRecorder,
    private readonly settings: SamplerSettings,
  ) {
    const source = (): EventDetail => (this.isSensed ? { sensed: true } : { sampled: true });
    this.processes = new ProcessWatch(recorder, source);
    this.files = new FileWatch(recorder, this.processes.members, settings, source);
    this.sockets = new SocketWatch(recorder, source);
  }

  /** The job has been killed, or is being. */
  get hasKilled(): boolean {
    return this.killing !== undefined;
  }

  start(looksAtOnce = true): void {
    if (this.killing) return;
    let ticks = 0;
    this.timer = setInterval(() => this.sample(++ticks % 2 === 0), TICK_MS);
    if (looksAtOnce) this.sample(true);
  }

  /** Kills the job if a violation has been recorded. */
  enforce(): void {
    if (this.recorder.cause) void this.kill();
  }

  /** Kills every process of the job, and ends the sampling. */
  kill(): Promise<void> {
    clearInterval(this.timer);
    return (this.killing ??= this.killAll());
  }

  /** Ends the sampling with one last look, which kills what it finds if that is a violation. */
  lastLook(exitDetail?: (pid: number) => EventDetail): void {
    clearInterval(this.timer);
    if (!this.killing) this.sample(true, exitDetail);
  }

  /** Ends the sampling, and records what is still to be recorded. `killDetail` is added for those it killed. */
  async finish(killDetail: EventDetail = {}): Promise<void> {
    clearInterval(this.timer);
    await this.killing;
    const detail = (pid: number): EventDetail =>
      this.killed.has(pid) ? { signal: "SIGKILL", ...killDetail } : {};
    if (this.killing) this.guarded(() => this.processes.update(this.settings.scope(), detail));
    this.guarded(() => this.files.judgeWritten(true));
    await this.sockets.settled();
  }

  private sample(isFull: boolean, exitDetail?: (pid: number) => EventDetail): void {
    this.guarded(() => {
      this.files.judgeWritten(false);
      if (this.isSensed) return;
      if (isFull) this.updateProcesses(exitDetail);
      const holders = this.readDescriptors();
      if (isFull) this.sockets.update(holders);
    });
    this.enforce();
    if (isFull && !this.killing) this.settings.onProcesses(this.livePids());
    this.recorder.flushDue();
  }

  private livePids(): number[] {
    return this.isSensed ? this.settings.scope().map(({ pid }) => pid) : [...this.processes.members.keys()];
  }

  private updateProcesses(exitDetail?: (pid: number) => EventDetail): void {
    const { scope, mainPid } = this.settings;
    const listing = scope();
    const mainHasEnded = mainPid !== undefined && !listing.some(({ pid }) => pid === mainPid);
    if (exitDetail || !mainHasEnded) this.processes.update(listing, exitDetail);
  }

  private readDescriptors(): Map<number, Member> {
    const holders = new Map<number, Member>();
    for (const member of this.processes.members.values()) {
      const open = readOpenFiles(viewOf(member.stat)).filter((file) => !this.files.isGiven(file));
      // Checked afterwards, so that a stranger who took over the pid is not held against the job.
      if (!currentStat(member.stat)) continue;
      this.files.update(member, open);
      for (const { socketInode: inode } of open) if (inode && !holders.has(inode)) holders.set(inode, member);
    }
    return holders;
  }

  private async killAll(): Promise<void> {
    const { scope, kernel, onProcesses } = this.settings;
    const noting: Scope = () => {
      const listing = scope();
      for (const { pid } of listing) this.killed.add(pid);
      return listing;
    };
    const failure = await killJob(noting, kernel).then(
      (survivors) => survivors.map(({ pid, name }) => `process ${pid} (${name}) is still running`).join(", "),
      messageOf,
    );
    if (failure)
      this.recorder.degrade({ id: "not_killed", message: `The job could not be killed: ${failure}.` });
    onProcesses([]);
  }

  /** One failed reading must not end the watch, nor pass unnoticed. */
  private guarded(read: () => void): void {
    try {
      read();
    } catch (error) {
      this.recorder.degrade({ id: "sample_failed", message: `A sample was lost: ${messageOf(error)}` });
    }
  }
}
