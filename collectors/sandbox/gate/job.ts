import type { Observation } from "@/lib/events/types";
import type { JobEnd } from "./settings";

/** A job that has been started. */
export interface Job {
  ended: Promise<JobEnd>;
  /** Kills every process of it. */
  stop(): void;
  /** Passes a signal on to its main process. */
  signal(signal: number): void;
  /** Freezes every process of it, or lets them go on. Resolves once each has been told. */
  setPaused(isPaused: boolean): Promise<void>;
}

export interface JobListener {
  /** The job is held back while too many of these are unsettled. */
  events(events: Observation[]): void | Promise<void>;
  /** Its live processes have changed. */
  processes(pids: number[]): void;
  /** Job control has stopped its main process. */
  suspended(): void;
}
