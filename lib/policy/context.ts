import { isWithin } from "../text/path-map";
import { splitPattern } from "./path-pattern";
import type { ReadGroup } from "./read-groups";
import type { Area } from "./zone-map";

/** Something of a read group that a run found on its machine. */
export interface FoundPath {
  path: string;
  group: ReadGroup;
  /** Completes "It is readable as ...". */
  why: string;
}

/** The facts about one run that give a policy its meaning. Plain data, so a run can store it. */
export interface RunContext {
  /** What `~` stands for. */
  home: string;
  /** What `.` stands for. */
  scratch: string;
  /** Holds the job's TMPDIR, and lasts for one run. */
  privateFolder?: string;
  /** The job's own HOME, which is kept for the next run in the same scratch folder. */
  jobHome?: string;
  /**
   * The folders, such as /tmp, in whose place the job sees one of its own. `shared` are the entries there
   * that are still the host's, because they hold scratch or something else that the run names.
   */
  privateTemporary?: { folders: string[]; shared: string[] };
  /** The TMPDIR of a watched job, which has no private one. */
  temporaryFolder?: string;
  /** The real paths of `--read` and `--write`. */
  granted?: { read: string[]; write: string[] };
  /** The job runs in a container image, all of which is its `system`. */
  hasImage?: boolean;
  found?: FoundPath[];
  /** The repository that scratch lies in. With `isWritable`, git may write all of it, from whichever subfolder. */
  repository?: { workTree: string; commonFolder: string; isWritable: boolean };
  /** Within the read groups' folders, but no part of them: credentials beside a tool, and root's own files. */
  withheld?: string[];
  /** The writable paths that were no folder when the run began. Each may be saved through a temporary file. */
  writableFiles?: string[];
  /** The names of the collector's variables that the job did not get. */
  withheldVariables?: string[];
  /** Where the user keeps an agent's files, by their usual path, when a variable such as CODEX_HOME has moved them. */
  moved?: Record<string, string>;
  cores: number;
  /** The collector's token and spool, and the console's data: neither read nor written. */
  hidden: string[];
  /** The policy file and the run's records: read, but never written. */
  sealed: string[];
  /** The files that protected paths are links to, and those that git's configuration includes or runs as hooks. */
  protectedTargets?: string[];
  /** The files behind the job's own standard streams. */
  stdio: { path: string; writable: boolean }[];
  /** Other real paths by which a path that the policy names is reached. */
  aliases: Record<string, string[]>;
  /** What each pattern, as it is written, matched when the run began. */
  matches?: Record<string, string[]>;
  /** Where the paths of exceptions lead, by links that no job could have made. */
  exceptionLinks?: Record<string, string>;
  /** This machine's addresses, beside loopback. */
  localAddresses: string[];
  console?: { host: string; port: number };
}

/** What a run stores beside its HOME and scratch folder, so that its events can be judged again. */
export type RunFacts = Omit<RunContext, "home" | "scratch">;

/** Every folder that holds jobs' temporary files has a name that starts so, and no job may enter another's. */
export const PRIVATE_FOLDER_PREFIX = ".audit-tmp-";

export function plainContext(home: string, scratch: string): RunContext {
  return { home, scratch, cores: 1, hidden: [], sealed: [], stdio: [], aliases: {}, localAddresses: [] };
}

export function expandPath(written: string, context: Pick<RunContext, "home" | "scratch" | "moved">): string {
  if (written.startsWith("/")) return written;
  for (const usual in context.moved)
    if (isWithin(written, usual)) return context.moved[usual] + written.slice(usual.length);
  const base = written.startsWith("~") ? context.home : context.scratch;
  return base === "/" ? written.slice(1) || "/" : base + written.slice(1);
}

/** The name under which a job finds one of the user's paths in its own home. Undefined for a path outside the home. */
export function nameInHome(path: string, { home, moved = {} }: RunContext): string | undefined {
  for (const [usual, place] of Object.entries(moved))
    if (isWithin(path, place)) return usual.slice("~/".length) + path.slice(place.length);
  return path.startsWith(`${home}/`) ? path.slice(home.length + 1) : undefined;
}

/** Everything that a policy's path stands for: its real paths, or a pattern and what that matched. */
export function areasOf(written: string, context: RunContext): Area[] {
  const { base, glob } = splitPattern(written);
  const start = expandPath(base, context);
  const aliases = context.aliases[start];
  if (glob.length === 0 && !aliases) return [{ path: start }];
  const paths = [start, ...(aliases ?? [])];
  if (glob.length === 0) return paths.map((path) => ({ path }));
  const matched = context.matches?.[written] ?? [];
  return [...paths.map((path) => ({ path, glob })), ...matched.map((path) => ({ path }))];
}

/** Every real path that a policy's path is known to stand for. */
export function realPathsOf(written: string, context: RunContext): string[] {
  return areasOf(written, context).flatMap(({ path, glob }) => (glob ? [] : path));
}

/** The folders that belong to this job alone. No rule of a policy reaches into them. */
export function ownFoldersOf({ privateFolder, jobHome }: RunContext): string[] {
  return [privateFolder ?? [], jobHome ?? []].flat();
}

/** Whether the job sees a file of its own at this path, in the place of the host's. */
export function isPrivateTemporary(path: string, { privateTemporary }: RunContext): boolean {
  const folder = privateTemporary?.folders.find((each) => isWithin(path, each));
  if (!privateTemporary || folder === undefined) return false;
  const end = path.indexOf("/", folder.length + 1);
  return !privateTemporary.shared.includes(end < 0 ? path : path.slice(0, end));
}

/** The real paths that an exception stands for. A block's aliases are not among them: a job can add to those. */
export function exceptedPaths(target: string, context: RunContext): string[] {
  const path = expandPath(target, context);
  const linked = context.exceptionLinks?.[path];
  return linked === undefined ? [path] : [path, linked];
}
