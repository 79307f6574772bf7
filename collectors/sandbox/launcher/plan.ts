/** The descriptors that the launcher is started with, after the job's own three. */
export const LAUNCHER_DESCRIPTOR = {
  /** The plan, as JSON. */
  plan: 3,
  /** Where it writes a `LaunchFailure`. */
  failure: 4,
  /** Reaches its end once the gate is tracing. */
  hold: 5,
} as const;

/** Real paths, each with all that lies below it. */
export interface FileBoundary {
  readable: string[];
  /** Readable too, but for what is `withheld` below them. */
  grouped?: { readable: string[]; withheld: string[] };
  /** Only the names in them, and below, may be read. */
  listable?: string[];
  writable: string[];
  unreadable: string[];
  readOnly: string[];
  /** Granted in spite of the two lists above. Reading still goes round what is `hidden`. */
  excepted?: { readable: string[]; writable: string[]; hidden: string[] };
}

export interface LaunchPlan {
  argv: string[];
  /** `NAME=value`. It is handed over here so that nothing in it can affect the launcher. */
  environment: string[];
  /** The soft limit on open files from before Node raised it. */
  openFileLimit: number;
  /** Drop every capability for good. */
  unprivileged: boolean;
  landlock?: { abi: number; boundary: FileBoundary };
  /** A seccomp program, in base64. */
  filter?: string;
  /** Ask for the filter's listener, which the gate takes over. */
  wantsListener?: boolean;
}

export interface LaunchFailure {
  message: string;
  /** What `run` exits with. */
  status: number;
}
