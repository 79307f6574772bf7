import { dirname, join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { readContent, settingsIn, type Content } from "@/collectors/sandbox/gate/protection/contents";
import type { ProtectionGuard } from "@/collectors/sandbox/gate/protection/guard";
import { findProtected } from "@/collectors/sandbox/protection/find-protected";
import type { Evaluator } from "@/lib/policy/engine/evaluator";
import { judgeGitSetting } from "@/lib/policy/git-settings";
import type { Finding, ProtectedKind } from "@/lib/policy/protected-kinds";
import { ProtectedPatterns } from "@/lib/policy/protected-paths";
import { isWithin } from "@/lib/text/path-map";
import type { SeenFile } from "./files";
import type { Member } from "./processes";

const FOLDERS_SEARCHED = 200;
const MAX_FILES = 1000;
const MAX_WORDS = 1000;
const WRITING_MS = 500;

export interface ProtectedWrite {
  member: Member;
  seen: SeenFile;
  kind: ProtectedKind;
  isGits: boolean;
}

/** What the job did to a file's content. `set aside` is a rename that only adds a suffix, as in `pre-push.disabled`. */
type Change = "made" | "rewritten" | "kept" | "set aside";

interface Pending extends ProtectedWrite {
  change: Change;
  /** The arguments of the git commands that wrote it, in lower case. */
  words: Set<string>;
  dueAt: number;
}

/** Whether git's configuration has a setting that is not known to be harmless, and whose key is one of the words. */
function hasRiskySetting(content: Content | undefined, words: Set<string>): boolean {
  return ((content && settingsIn(content)) ?? []).some(
    ({ key, value }) => words.has(key.toLowerCase()) && judgeGitSetting(key, value) !== "harmless",
  );
}

/**
 * The sensors report a write as it begins, so a protected file is judged a moment later, by what it then holds.
 * A file that passes is judged once more at the job's end, since it may have been held open.
 */
export class ProtectedWrites {
  private readonly pending = new Map<string, Pending>();
  /** The files that the job changed before the watcher could read them, as they were when it did. */
  private readonly changedEarly = new Map<string, Content | undefined>();

  constructor(
    private readonly guard: ProtectionGuard,
    private readonly evaluator: Evaluator,
    private readonly startedAtMs: number,
  ) {
    const { policy, context } = evaluator;
    const patterns = new ProtectedPatterns(policy.fs_writes.protected_paths);
    const { paths, repositories } = findProtected(context.scratch, patterns, FOLDERS_SEARCHED);
    const common = context.repository?.commonFolder;
    if (common) paths.push(join(common, "config"), join(common, "hooks"));
    // What the job commits from now on is no part of the history.
    for (const folder of [...repositories, common ?? ""]) guard.repositories.beforeWrite(folder);
    for (const path of paths) {
      const status = linkStatus(path);
      if (status?.isDirectory() && paths.length < MAX_FILES)
        paths.push(...listFolder(path).map((entry) => entry.path));
      if (status && status.ctimeMs < startedAtMs) guard.contents.remember(path);
      else this.changedEarly.set(path, readContent(path));
    }
  }

  /** False when its content decides nothing, and the write is to be judged now. */
  defer(write: ProtectedWrite): boolean {
    const { seen, kind, isGits } = write;
    if (kind === "own" || this.pending.size >= MAX_FILES || (isGits && !this.canJudgeGit(write)))
      return false;
    // Through its second name the file can be rewritten at any time.
    const isLinked = seen.op === "link";
    const earlier = this.pending.get(seen.path);
    if (isLinked && earlier) return false;
    const change = this.changeBy(seen);
    const words = earlier?.words ?? new Set<string>();
    if (isGits && words.size < MAX_WORDS) for (const word of write.member.argv) words.add(word.toLowerCase());
    this.pending.set(seen.path, {
      ...write,
      member: { ...write.member },
      seen: isLinked ? { op: "write", path: seen.path } : seen,
      isGits: isGits && (earlier?.isGits ?? true),
      change,
      words,
      dueAt: isLinked ? Infinity : performance.now() + WRITING_MS,
    });
    return !isLinked;
  }

  /** What is known of the files in a folder moves with it. */
  moved(from: string, to: string): void {
    const rekey = <Value>(map: Map<string, Value>): void => {
      for (const [path, value] of [...map]) {
        if (path === from || !isWithin(path, from)) continue;
        map.delete(path);
        map.set(to + path.slice(from.length), value);
      }
    };
    rekey(this.pending);
    rekey(this.changedEarly);
    rekey(this.guard.contents.originals);
  }

  /** `judge` says whether the write passes. It is a recheck when the write has passed before. */
  settle(isFinal: boolean, judge: (member: Member, seen: SeenFile, isRecheck: boolean) => boolean): void {
    for (const [path, write] of this.pending) {
      if (!isFinal && write.dueAt > performance.now()) continue;
      const seen = { ...write.seen, path, finding: this.findingFor(path, write) };
      if (judge(write.member, seen, write.dueAt === Infinity)) write.dueAt = Infinity;
      else this.pending.delete(path);
    }
  }

  private wasRead(path: string): boolean {
    return this.guard.contents.originals.has(path) || this.changedEarly.has(path);
  }

  /** git has the benefit of the doubt, except in the settings and hooks of a repository that the watcher has read. */
  private canJudgeGit({ seen: { path }, kind }: ProtectedWrite): boolean {
    return kind === "git config" ? this.wasRead(path) : kind === "git hook" && this.wasRead(dirname(path));
  }

  private changeBy({ op, path, detail }: SeenFile): Change {
    const from = String(detail?.from);
    if (op === "rename" && path.startsWith(`${from}.`) && this.evaluator.mayBeProtected(from)) {
      const before = this.pending.get(from)?.change ?? "kept";
      return before === "kept" ? "set aside" : before;
    }
    const earlier = this.pending.get(path)?.change;
    if (op === "metadata" || op === "link") return earlier ?? "kept";
    return op === "create" || op === "symlink" || earlier === "made" ? "made" : "rewritten";
  }

  private findingFor(path: string, { kind, change, isGits, words }: Pending): Finding | undefined {
    const status = linkStatus(path);
    // What is gone again has planted nothing.
    if (!status || (status.isDirectory() && change === "kept")) return "inert";
    const { contents } = this.guard;
    const isEarly = this.changedEarly.has(path);
    // Where there is nothing to compare with, the file's time tells of a write through another name.
    const seemsKept = isEarly ? status.mtimeMs < this.startedAtMs : !this.wasRead(path);
    if (change === "set aside" || (change === "kept" && seemsKept)) return "harmless";
    const examine = (): Finding | undefined =>
      contents.examineInPlace(kind, path, readContent(path))?.finding;
    if (!isEarly) return examine();

    const firstRead = this.changedEarly.get(path);
    // What an early write left cannot be taken for the user's, unless git alone wrote it.
    contents.originals.set(path, isGits ? firstRead : undefined);
    const found = examine();
    // The first read may already hold git's write, so a risky key that git was given is in doubt.
    if (found === "harmless")
      return kind === "git config" && hasRiskySetting(firstRead, words) ? "doubtful" : found;
    // An edit that changed nothing cannot be told from a plant without the file as it was.
    return !isGits && change !== "made" ? "doubtful" : found;
  }
}
