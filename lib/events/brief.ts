import type { Observation } from "./types";

/** An event cut down to what one line of a page needs. Long text is shortened in the middle. */
export interface BriefEvent extends Pick<
  Observation,
  "kind" | "path_or_addr" | "severity" | "allowed" | "blocked" | "count"
> {
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  pid: number | null;
  raw_detail: {
    program?: string;
    argv?: string[];
    ppid?: number;
    exit_code?: number;
    signal?: string;
    /** On an exec that failed. */
    error?: string;
  };
}
