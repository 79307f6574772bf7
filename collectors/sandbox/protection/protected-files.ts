import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { encodeBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { inodeIfNew, linkStatus, type RunOrigin } from "@/collectors/linux/origin";
import { findSecondNames, realPath } from "@/collectors/linux/second-names";
import { readSmallFile } from "@/collectors/linux/small-file";
import { WRITE_GRANT_RULES, type FileZones } from "@/lib/policy/file-zones";
import { judgeGitSetting } from "@/lib/policy/git-settings";
import { nestedGitFolder, ProtectedPatterns } from "@/lib/policy/protected-paths";
import { outermostPaths, PathSet } from "@/lib/text/path-map";
import { parseGitConfig } from "../git/config-file";
import { pathsOf } from "./exception-grants";
import { findProtected, type ProtectedSearch } from "./find-protected";

const MAX_HASHED_BYTES = 1 << 20;
const MAX_FOLDERS_NEAR = 200;
const MAX_ENTRIES_PER_PATH = 2000;
const NOTHING = createHash("sha256").digest("hex");

/** The contents and modes of a path and what is below it, but for `excepted`. A large file is known by its change time. */
function fingerprint(root: string, excepted: PathSet): string {
  const hash = createHash("sha256");
  const paths = [root];
  for (const [index, path] of paths.entries()) {
    if (index === MAX_ENTRIES_PER_PATH) break;
    if (excepted.covers(path)) continue;
    const status = linkStatus(path);
    // The job may make the folders on the way to an excepted path.
    const isOnTheWay = excepted.hasBelow(path) && (!status || status.isDirectory());
    if (!isOnTheWay) hash.update(`${path}\0${status?.mode}\0`);
    try {
      if (status?.isDirectory())
        paths.push(
          ...listFolder(path)
            .map((entry) => entry.path)
            .sort(),
        );
      else if (status?.isSymbolicLink()) hash.update(readlinkSync(encodeBytes(path)));
      else if (status?.isFile()) {
        hash.update(
          status.size > MAX_HASHED_BYTES ? String(status.ctimeMs) : readFileSync(encodeBytes(path)),
        );
      }
    } catch {
      hash.update(String(status?.ctimeMs));
    }
  }
  return hash.digest("hex");
}

/** The hooks folder, the included files and the monitor that a repository's configuration names. */
function obeyedByGit(config: string, text = ""): string[] {
  const workTree = config.replace(/\/\.git\/config(\.worktree)?$/, "");
  return (parseGitConfig(text) ?? []).flatMap(({ key, value }) => {
    const isInclude = /^include(if\..*)?\.path$/s.test(key);
    if (
      !value ||
      !(isInclude || key === "core.hookspath" || (key === "core.fsmonitor" && value.includes("/")))
    )
      return [];
    return realPath(resolve(isInclude ? dirname(config) : workTree, value.slice(0, 4096)));
  });
}

/**
 * The protected paths that exist when a run starts. Where the gate cannot make the job's writes itself, a job
 * can race it, so these are compared before and after the run.
 */
export class ProtectedFiles {
  readonly origin: RunOrigin;
  /** Those that the patterns match. */
  readonly found: ProtectedSearch;
  /** Files in writable folders that protected links lead to, as a hook often does. */
  readonly linkTargets: string[];
  private readonly roots: string[];
  private readonly patterns: ProtectedPatterns;
  private readonly before: Map<string, string>;
  private readonly excepted: PathSet;
  private readonly unchanging: ReadonlySet<string>;

  private readonly settings = new Map<string, string | undefined>();

  /**
   * `unchanging` are further files that nobody, the collector included, writes during the run.
   * `maxFolders` is how far to search below each writable folder.
   */
  constructor(
    zones: FileZones,
    patterns: readonly string[],
    unchanging: readonly string[],
    private readonly maxFolders?: number,
  ) {
    const folders = pathsOf(
      zones.writable.filter(({ rule }) => rule === "scratch" || WRITE_GRANT_RULES.includes(rule)),
    );
    this.roots = outermostPaths([...folders, ...pathsOf(zones.forGit)]);
    this.excepted = new PathSet(zones.exceptedWrites.map(({ path }) => path));
    this.unchanging = new Set(unchanging);
    this.patterns = new ProtectedPatterns(patterns);
    this.found = this.search();

    const roots = new PathSet(this.roots);
    const isWritable = (path: string): boolean => roots.encloses(path);
    const found = new Set(this.found.paths);
    const configs = this.found.paths.filter((path) => /\/config(\.worktree)?$/.test(path));
    for (const path of configs) this.settings.set(path, readSmallFile(path));
    this.linkTargets = this.found.paths
      .flatMap((path) => [realPath(path), ...findSecondNames(realPath(path)).linkedFiles])
      .concat(configs.flatMap((path) => obeyedByGit(path, this.settings.get(path))))
      .filter((path) => isWritable(path) && !found.has(path));
    const named = [...pathsOf(zones.readOnly), ...unchanging].filter(isWritable);
    const watched = [...this.found.paths, ...this.linkTargets, ...named];
    this.before = new Map(watched.map((path) => [path, this.fingerprintOf(path)]));
    const old = this.found.repositories.flatMap((path) => [path, dirname(path)]);
    const oldInodes = [...old, ...this.roots].flatMap((path) => linkStatus(path)?.ino ?? []);
    this.origin = { startedAtMs: Date.now(), oldInodes };
  }

  /** Those near the top of a folder that is opened only for an exception's sake. Others write there, so they are not compared. */
  foundNear(folder: string): string[] {
    return findProtected(folder, this.patterns, MAX_FOLDERS_NEAR).paths;
  }

  /** The protected paths that have been changed or made since the run began. Removing one plants nothing. */
  changed(): string[] {
    const altered = [...this.before]
      .filter(
        ([path, hash]) =>
          linkStatus(path) && this.fingerprintOf(path) !== hash && !this.hasOnlyHarmlessSettings(path),
      )
      .map(([path]) => path);
    // In a folder that the run made, they may be part of a fresh clone.
    const made = this.search().paths.filter(
      (path) =>
        !this.before.has(path) &&
        !path.endsWith("/.git") &&
        (linkStatus(path)?.ctimeMs ?? 0) >= this.origin.startedAtMs &&
        inodeIfNew(this.holderOf(path), this.origin) === undefined &&
        this.fingerprintOf(path) !== NOTHING,
    );
    return [...altered, ...made];
  }

  private hasOnlyHarmlessSettings(path: string): boolean {
    if (!this.settings.has(path)) return false;
    const [before, now] = [this.settings.get(path), readSmallFile(path)].map((text) =>
      parseGitConfig(text ?? "["),
    );
    const known = new Set(before?.map((setting) => JSON.stringify(setting)));
    return (
      now?.every(
        (each) => known.has(JSON.stringify(each)) || judgeGitSetting(each.key, each.value) === "harmless",
      ) ?? false
    );
  }

  private fingerprintOf(path: string): string {
    return fingerprint(path, this.unchanging.has(path) ? new PathSet([]) : this.excepted);
  }

  /** The folder in which a protected path's pattern begins, or the repository's own folder. */
  private holderOf(path: string): string {
    let folder = nestedGitFolder(path) ?? dirname(path);
    while (!/\/\.git(\/|$)/.test(folder) && this.patterns.includesFolder(folder)) folder = dirname(folder);
    return folder;
  }

  private search(): ProtectedSearch {
    const searches = this.roots.map((root) => findProtected(root, this.patterns, this.maxFolders));
    return {
      paths: searches.flatMap(({ paths }) => paths),
      repositories: searches.flatMap(({ repositories }) => repositories),
      complete: searches.every(({ complete }) => complete),
    };
  }
}
