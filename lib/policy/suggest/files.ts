import type { Severity } from "@/lib/events/types";
import { componentsOf, isWithin, lastComponent, PathMap } from "@/lib/text/path-map";
import type { FileAttempt, WriteAttempt } from "../attempt";
import { homeOf, isWholeHome, waysOutThrough } from "../breadth";
import {
  looksRandom,
  looksTemporary,
  parentOf,
  portablePath,
  spellablePath,
} from "../exceptions/generated-names";
import { DEVICE_FOLDER } from "../file-zones";
import type { OmissionReason } from "./omissions";
import { DEFAULT_POLICY, isRoutine, type ObservedRun } from "./run";
import { CROWD, PrefixTree } from "./tree";

/** This many entries below a folder become the folder. */
const ENOUGH = 6;
const MAX_PREFIXES = 600;

/** The kernel opens a program's loader itself, so no event shows it. */
const LOADER_FOLDERS = ["/lib", "/lib64"];
const OF_A_PROCESS = /^\/proc\/(\d+|self|thread-self)(\/|$)/;
const CHANGES_CONTENT_ONLY = new Set(["write", "truncate", "metadata", "link"]);

export interface Fence {
  access: FileAttempt["kind"];
  severity: Severity;
  paths: string[];
}

export interface LearntFiles {
  reads: string[];
  writes: string[];
  /** What was left out and the default does not block. It is blocked, so that no folder takes it in. */
  fences: Fence[];
  needsRealHome: boolean;
  notes: string[];
}

/** Which paths the observed runs need, in bounded memory. */
export class FileLearner {
  private readonly homes = new Set<string>();
  private readonly aboveHomes = new Set<string>();
  private readonly reads = new PrefixTree((folder) => this.mayGrant("fs_read", folder));
  private readonly writes = new PrefixTree((folder) => this.mayGrant("fs_write", folder));
  private readonly fences = new Map<string, Omit<Fence, "paths"> & { tree: PrefixTree }>();
  private usedRealHome = false;
  private usedTmpdir = false;

  startRun({ context }: ObservedRun): void {
    this.homes.add(context.home);
    for (let folder = context.home; folder !== "/"; folder = parentOf(folder)) this.aboveHomes.add(folder);
  }

  /** Undefined when the attempt will be allowed, or is a probe that can do without. */
  learn(attempt: FileAttempt, run: ObservedRun, isFolded: boolean): OmissionReason | undefined {
    const decision = run.baseline.judge(attempt);
    if (decision.allowed || run.hasMade(componentsOf(attempt.path))) return undefined;
    if (attempt.kind === "fs_write") return isRoutine(decision) ? undefined : this.learnWrite(attempt, run);

    // A rule for /proc/self would reach only the job's first process.
    if (OF_A_PROCESS.test(attempt.path)) return this.grant("fs_read", "/proc", run);
    const parent = parentOf(attempt.path);
    const isPassing = looksTemporary(lastComponent(attempt.path));
    const takesParent = isPassing && attempt.op === "read" && !isFolded && !this.isSensitive(parent, run);
    return this.grant("fs_read", takesParent ? parent : attempt.path, run);
  }

  learnProgram(path: string, run: ObservedRun): OmissionReason | undefined {
    for (const folder of LOADER_FOLDERS) this.reads.add(folder);
    // A program in memory has no file to allow.
    if (path.endsWith(" (deleted)")) return undefined;
    return this.learn({ kind: "fs_read", op: "read", path, exists: true }, run, false);
  }

  fence(access: Fence["access"], severity: Severity, absolute: string, run: ObservedRun): void {
    const mayBlock = (folder: string): boolean => folder !== "." && !this.isVast(folder);
    const path = portablePath(spellablePath(absolute), run.context);
    const key = `${access} ${severity}`;
    const fence = this.fences.get(key) ?? { access, severity, tree: new PrefixTree(mayBlock) };
    this.fences.set(key, fence);
    if (mayBlock(path)) fence.tree.add(path);
  }

  result(): LearntFiles {
    const fences = [...this.fences.values()].map(({ tree, ...fence }) => ({
      ...fence,
      paths: tree.prefixes(),
    }));
    const fenced = (...kinds: Fence["access"][]): string[] =>
      fences.filter(({ access }) => kinds.includes(access)).flatMap(({ paths }) => paths);
    const blocks = prefixMap([...DEFAULT_POLICY.fs_reads.blocked_prefixes, ...fenced("fs_read", "fs_write")]);
    const enough = (folder: string): number =>
      /^\/[^/]+$/.test(folder) || blocks.below(folder.split("/")) ? CROWD : ENOUGH;

    const notes: string[] = [];
    const shortened = (paths: string[]): string[] => {
      if (paths.length > MAX_PREFIXES) notes.push(`${paths.length - MAX_PREFIXES} more paths did not fit.`);
      return paths.slice(0, MAX_PREFIXES);
    };
    const writes = shortened(outside(this.writes.prefixes(enough), fenced("fs_read", "fs_write")));
    const reads = shortened(outside(this.reads.prefixes(enough), [...writes, ...fenced("fs_read")]));

    if (this.usedTmpdir && !writes.includes("/tmp")) {
      notes.push(
        "Randomly named files in /tmp are taken to follow TMPDIR, which an enforced run has to itself.",
      );
    }
    return { reads, writes, fences, needsRealHome: this.usedRealHome, notes };
  }

  private learnWrite(
    { op, path, exists, program }: WriteAttempt,
    run: ObservedRun,
  ): OmissionReason | undefined {
    if (OF_A_PROCESS.test(path)) return "unnameable";
    const [name, parent] = [lastComponent(path), parentOf(path)];
    if (CHANGES_CONTENT_ONLY.has(op) && exists && (!looksTemporary(name) || this.isSensitive(parent, run))) {
      return this.grant("fs_write", path, run);
    }

    // Adding or removing an entry changes its folder.
    const isNew = !exists && op !== "remove";
    const followsTmpdir =
      isNew && parent === "/tmp" && !run.context.privateFolder && looksRandom(name, program);
    this.usedTmpdir ||= followsTmpdir;
    let omitted = followsTmpdir ? undefined : this.grant("fs_write", parent, run);
    if (omitted && op === "mkdir" && !looksTemporary(name)) omitted = this.grant("fs_write", path, run);
    if (isNew && (!omitted || looksTemporary(name))) run.noteMade(componentsOf(path));
    return omitted;
  }

  private grant(
    access: Fence["access"],
    absolute: string,
    { context }: ObservedRun,
  ): OmissionReason | undefined {
    const spellable = spellablePath(absolute);
    const path = portablePath(spellable, context);
    if (!this.mayGrant(access, path)) return spellable === absolute ? "too_broad" : "unnameable";
    if (!(access === "fs_read" ? this.reads : this.writes).add(path)) return "too_many";
    // A dry run keeps the real HOME, and there is no telling whether the job found this through it.
    this.usedRealHome ||= path.startsWith("~") && !context.privateFolder;
    return undefined;
  }

  private isVast(path: string): boolean {
    if (path === "/" || path === DEVICE_FOLDER || this.aboveHomes.has(path)) return true;
    return [...this.homes].some((home) => isWholeHome(path, home));
  }

  private mayGrant(access: Fence["access"], path: string): boolean {
    const isSafe = (home: string): boolean =>
      !opensOthersKeys(path, home) && waysOutThrough(access, path, home).length === 0;
    return !this.isVast(path) && [...this.homes].every(isSafe);
  }

  /** Too much to grant for the sake of one file whose name may change. */
  private isSensitive(folder: string, { context }: ObservedRun): boolean {
    return !this.mayGrant("fs_write", portablePath(folder, context));
  }
}

/** The default's blocks start from `~`, so in another user's home nothing would keep a granted folder's keys out. */
function opensOthersKeys(path: string, ownHome: string): boolean {
  const home = homeOf(path, ownHome);
  if (home === undefined) return false;
  const asOwn = `~${path.slice(home.length)}`;
  return DEFAULT_POLICY.fs_reads.blocked_prefixes.some(
    (blocked) => isWithin(blocked, asOwn) || isWithin(asOwn, blocked),
  );
}

function prefixMap(paths: string[]): PathMap<true> {
  const map = new PathMap<true>();
  for (const path of paths) map.set(path.split("/"), true);
  return map;
}

function outside(paths: string[], folders: string[]): string[] {
  const map = prefixMap(folders);
  return paths.filter((path) => !map.nearest(path.split("/")));
}
