import { constants, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fsPath } from "@/collectors/linux/byte-strings";
import { S_IXUGO } from "@/collectors/linux/constants";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readRegularFile } from "@/collectors/linux/small-file";
import { parseGitConfig, type GitSetting } from "@/collectors/sandbox/git/config-file";
import { orUndefined } from "@/lib/node/system/errors";
import { isPrivateTemporary, ownFoldersOf, type RunContext } from "@/lib/policy/context";
import { judgeGitSetting } from "@/lib/policy/git-settings";
import { GIT_FILES, type Finding, type ProtectedKind } from "@/lib/policy/protected-kinds";
import { Protections } from "@/lib/policy/protections";
import { componentsOf, isWithin } from "@/lib/text/path-map";
import type { Repositories } from "./repositories";

const MAX_JUDGED_BYTES = 4 << 20;

/** A file's bytes, or a link's target. */
export interface Content {
  bytes: Buffer;
  mode: number;
  isLink: boolean;
}

export interface Examination {
  finding: Finding;
  /** Continues "It was refused because". */
  reason?: string;
}

const HARMLESS: Examination = { finding: "harmless" };
const CONFLICT_MARKER = /^(<{7}|\|{7}|={7}|>{7})( [\w ./:,()+~^@-]*)?$/;

/** Undefined for what is missing, is neither a file nor a link, or is too large to judge. */
export function readContent(path: string): Content | undefined {
  const status = linkStatus(path);
  if (!status) return undefined;
  const isLink = status.isSymbolicLink();
  const bytes = isLink
    ? orUndefined(() => readlinkSync(fsPath(path), "buffer"))
    : readRegularFile(path, MAX_JUDGED_BYTES, constants.O_NOFOLLOW);
  return bytes && { bytes, mode: status.mode, isLink };
}

const GIT_PATHS = new Protections(GIT_FILES);
const kindOf = (path: string): ProtectedKind | undefined => GIT_PATHS.find(componentsOf(path), 0)?.kind;

const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").split(/\r?\n/);
export const settingsIn = ({ bytes }: Content): GitSetting[] | undefined =>
  parseGitConfig(new TextDecoder().decode(bytes));
const spell = ({ key, value }: GitSetting): string => JSON.stringify([key, value]);

/** Judges what a job would put at a protected path, against what the user had there. */
export class ContentJudge {
  /** What each path held before the job first changed it. */
  readonly originals = new Map<string, Content | undefined>();
  private readonly disowned = new Set<string>();

  constructor(
    private readonly context: RunContext,
    private readonly repositories: Repositories,
  ) {}

  remember(path: string): void {
    if (!this.originals.has(path)) this.originals.set(path, readContent(path));
  }

  /** For a file that the job may have written before its place came to be protected. */
  disown(path: string): void {
    this.disowned.add(path);
    this.originals.set(path, undefined);
  }

  /** For content that is at its path already, and so must not count as what the user had there. */
  examineInPlace(kind: ProtectedKind, path: string, content: Content | undefined): Examination | undefined {
    this.disowned.add(path);
    return this.examine(kind, path, content);
  }

  examine(kind: ProtectedKind, path: string, content: Content | undefined): Examination | undefined {
    if (!content || kind === "own") return undefined;
    const own = [this.originals.get(path), this.disowned.has(path) ? undefined : readContent(path)].flatMap(
      (each) => each ?? [],
    );
    const twin = this.twinOf(kind, path);
    const known = twin ? [...own, twin] : own;
    const isSame = (each: Content): boolean =>
      each.isLink === content.isLink &&
      each.bytes.equals(content.bytes) &&
      (kind !== "git hook" || !(content.mode & ~each.mode & S_IXUGO));
    // A relative link leads somewhere else from a copy of the repository.
    if (content.isLink) return own.some(isSame) ? HARMLESS : undefined;
    if (kind === "git config") return this.examineConfig(path, content, own, twin);
    if (known.some(isSame)) return HARMLESS;
    if (kind === "git pointer") return this.examinePointer(path, content.bytes.toString().trim());
    return kind === "git hook" ? undefined : this.examineLines(path, content, known);
  }

  /** A copy of the user's repository may have the hooks and settings that the original has. */
  private twinOf(kind: ProtectedKind, path: string): Content | undefined {
    const common = this.context.repository?.commonFolder;
    const name = /\/\.git\/((?:hooks\/.*|config))$/.exec(path)?.[1];
    if (!common || !name || kind === "git pointer") return undefined;
    const twin = join(common, name);
    return twin === path ? undefined : (this.originals.get(twin) ?? readContent(twin));
  }

  private examineConfig(path: string, content: Content, own: Content[], twin?: Content): Examination {
    // Without a section it sets nothing, as when a branch is named `config`.
    if (!content.bytes.includes("[")) return HARMLESS;
    const settings = content.bytes.includes(0) ? undefined : settingsIn(content);
    if (!settings)
      return { finding: "runs a program", reason: "it could not be read as git's configuration" };
    // `git status` obeys these in a submodule, and in a copy their relative paths would lead to the job's files.
    const copied = ((twin && settingsIn(twin)) ?? []).filter(
      ({ key }) => !/^(core\.(fsmonitor|worktree)$|include|filter\.(?!lfs\.))/.test(key),
    );
    const before = [...own.flatMap((each) => settingsIn(each) ?? []), ...copied];
    const unchanged = new Set(before.map(spell));
    const judged = settings
      .filter(
        (setting) => !unchanged.has(spell(setting)) && !isSubmodulesWorkTree(path, setting, this.context),
      )
      .map(({ key, value }) => ({ key, finding: judgeGitSetting(key, value) }));
    const running = judged.find(({ finding }) => finding === "runs a program");
    if (running)
      return { finding: running.finding, reason: `${running.key} would have your git run a program` };
    const unknown = judged.find(({ finding }) => finding === "doubtful");
    return unknown ? { finding: "doubtful", reason: `${unknown.key} is not known to be harmless` } : HARMLESS;
  }

  /** A pointer may lead only to a folder whose own hooks and configuration are guarded. */
  private examinePointer(path: string, text: string): Examination {
    if (text === "") return HARMLESS;
    const isDotGit = basename(path) === ".git";
    const written = isDotGit
      ? /^gitdir: ([^\n\0]{1,4096})$/.exec(text)?.[1]
      : text === "../.."
        ? text
        : undefined;
    const target = written === undefined ? "" : resolve(dirname(path), written);
    const { context } = this;
    const common = context.repository?.commonFolder;
    const isGuarded =
      (kindOf(`${target}/config`) === "git config" && kindOf(`${target}/hooks/update`) === "git hook") ||
      (common !== undefined && (target === common || dirname(target) === `${common}/worktrees`));
    const isJobs =
      ownFoldersOf(context).some((folder) => isWithin(target, folder)) || isPrivateTemporary(target, context);
    // After a name, `..` is undone by the kernel only once it has followed that name, which may become a link.
    const isDirect =
      !/[^./][^/]*\/+\.\.(\/|$)/.test(written ?? "") && target !== "" && realPath(target) === target;
    return isGuarded && !isJobs && isDirect
      ? HARMLESS
      : { finding: "runs a program", reason: "it would point your git at a folder of the job's" };
  }

  /** Going by lines lets a merge of two known versions through, with or without conflicts. */
  private examineLines(path: string, content: Content, known: Content[]): Examination {
    const unknown = new Set(
      linesOf(content.bytes).filter((line) => line !== "" && !CONFLICT_MARKER.test(line)),
    );
    const strike = (versions: Buffer[]): boolean => {
      for (const version of versions) for (const line of linesOf(version)) unknown.delete(line);
      return unknown.size === 0;
    };
    if (strike(known.flatMap(({ bytes, isLink }) => (isLink ? [] : [bytes])))) return HARMLESS;
    const { history, name = "" } = this.repositories.historyOf(path) ?? {};
    for (const versions of history?.versionsOf(name) ?? []) if (strike(versions)) return HARMLESS;
    return {
      finding: "doubtful",
      reason: "its content was not in the repository's history when the run began",
    };
  }
}

/** `git submodule` sets this to a folder of the work tree that holds the `.git`, or of the job's linked one. */
function isSubmodulesWorkTree(
  path: string,
  { key, value = "" }: GitSetting,
  { repository }: RunContext,
): boolean {
  const top = /^(.*?)\/\.git\/(worktrees\/[^/]+\/)?modules\//.exec(path)?.[1];
  if (key !== "core.worktree" || top === undefined) return false;
  const target = resolve(dirname(path), value.slice(0, 4096));
  const isInside = [top, repository?.workTree ?? top].some((workTree) => target.startsWith(`${workTree}/`));
  return isInside && realPath(target) === target && !target.includes("/.git/");
}
