import { closeSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ownFolders } from "@/lib/node/system/folders";

/** In a job's folder. The collector holds `lock` and writes `state`; whoever wants it paused makes `pauseRequest`. */
export const JOB_FILES = { lock: "lock", state: "job.json", pauseRequest: "pause" } as const;

export const jobsFolder = (): string => join(ownFolders().workspaces, "jobs");

export interface PauseHooks {
  /** Resolves once it is so. */
  setPaused(isPaused: boolean): Promise<void>;
  onProblem(error: unknown): void;
}

const POLL_MS = 100;

/** Lists a run among the collector's own folders, which jobs cannot reach, and obeys `pause` and `resume`. */
export class JobRegistration {
  private readonly folder: string;
  private lock: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isBusy = false;
  private isClosed = false;

  constructor(private job: RunningJob) {
    this.folder = join(jobsFolder(), job.run_id);
  }

  async open(): Promise<void> {
    const { tryLock } = await import("@/lib/node/system/lock");
    if (this.isClosed || this.lock !== undefined) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.lock = tryLock(join(this.folder, JOB_FILES.lock));
    this.publish();
  }

  /** A job that ends before the first poll is never listed, and pays nothing for this. */
  serve({ setPaused, onProblem }: PauseHooks): void {
    const poll = async (): Promise<void> => {
      await this.open();
      const paused = existsSync(join(this.folder, JOB_FILES.pauseRequest));
      if (paused === this.job.paused || this.isClosed) return;
      await setPaused(paused);
      this.job = { ...this.job, paused };
      if (!this.isClosed) this.publish();
    };
    this.timer = setInterval(() => {
      if (this.isBusy) return;
      this.isBusy = true;
      poll()
        .catch((error: unknown) => {
          // A run needs no folder of the collector's, and without one it is simply not listed.
          if (this.lock === undefined) this.stopServing();
          else onProblem(error);
        })
        .finally(() => (this.isBusy = false));
    }, POLL_MS);
  }

  stopServing(): void {
    clearInterval(this.timer);
  }

  close(): void {
    this.stopServing();
    this.isClosed = true;
    if (this.lock === undefined) return;
    rmSync(this.folder, { recursive: true, force: true });
    closeSync(this.lock);
  }

  private publish(): void {
    const file = join(this.folder, JOB_FILES.state);
    writeFileSync(`${file}.new`, JSON.stringify(this.job), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }
}

export interface RunningJob {
  run_id: string;
  analysis_id: string;
  folder: string;
  paused: boolean;
  /** False for a job with no gate, which is paused by signals and could continue itself. */
  traced: boolean;
}
