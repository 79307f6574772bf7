/** The facts about one run that give a policy its meaning. Plain data, so a run can store it. */
export interface RunContext {
  /** What `~` stands for. */
  home: string;
  /** What `.` stands for. */
  scratch: string;
  /** Holds the job's private HOME and TMPDIR. */
  privateFolder?: string;
  /** The TMPDIR of a watched job, which has no private one. */
  temporaryFolder?: string;
  cores: number;
  /** The collector's token and spool, and the console's data: neither read nor written. */
  hidden: string[];
  /** The policy file and the run's records: read, but never written. */
  sealed: string[];
  /** Files that protected paths are links to. */
  protectedTargets?: string[];
  /** The files behind the job's own standard streams. */
  stdio: { path: string; writable: boolean }[];
  /** Other real paths by which a path that the policy names is reached. */
  aliases: Record<string, string[]>;
  /** Where the paths of exceptions lead, by links that no job could have made. */
  exceptionLinks?: Record<string, string>;
  /** This machine's addresses, beside loopback. */
  localAddresses: string[];
  console?: { host: string; port: number };
}

/** What a run stores beside its HOME and scratch folder, so that its events can be judged again. */
export type RunFacts = Omit<RunContext, "home" | "scratch">;

export function plainContext(home: string, scratch: string): RunContext {
  return { home, scratch, cores: 1, hidden: [], sealed: [], stdio: [], aliases: {}, localAddresses: [] };
}

export function expandPath(written: string, context: Pick<RunContext, "home" | "scratch">): string {
  if (written.startsWith("/")) return written;
  const base = written.startsWith("~") ? context.home : context.scratch;
  return base === "/" ? written.slice(1) || "/" : base + written.slice(1);
}

/** Every real path that a policy's path stands for. */
export function realPathsOf(written: string, context: RunContext): string[] {
  const path = expandPath(written, context);
  return [path, ...(context.aliases[path] ?? [])];
}
