/** The descriptors that the launcher is started with, after the job's own three. */
export const LAUNCHER_DESCRIPTOR = {
  /** The plan, as JSON. A traced launcher gets none, and so waits here until the gate takes it over. */
  plan: 3,
  /** Where an untraced launcher writes a `LaunchFailure`. */
  failure: 4,
  /** A traced launcher's Landlock ruleset. */
  ruleset: 4,
} as const;

/** How a launcher is started. */
export interface Starter {
  /** The commands that it is run under, outermost first. */
  wrapper: string[];
  argv: string[];
  environment: string[];
  /** What the job gets as its descriptors 0 to 2. */
  stdio: number[];
}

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
  /** The job's mounts are writable exactly where the policy is; see metadata-guard.ts. */
  hasExactMounts?: boolean;
  /** For a job with no gate: a seccomp program, in base64. */
  filter?: string;
}

export interface LaunchFailure {
  message: string;
  /** What `run` exits with. */
  status: number;
}
