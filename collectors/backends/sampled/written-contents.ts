import { linkStatus } from "@/collectors/linux/origin";
import { listFolder } from "@/collectors/linux/list-folder";
import { readContent, type ContentJudge } from "@/collectors/sandbox/gate/protection/contents";
import { findProtected } from "@/collectors/sandbox/protection/find-protected";
import type { Finding } from "@/lib/policy/protected-kinds";
import { ProtectedPatterns } from "@/lib/policy/protected-paths";
import type { Protection } from "@/lib/policy/protections";

const FOLDERS_SEARCHED = 200;

/** The call that decided what a file holds, and the name that the file had then. `metadata` left its content alone. */
export interface Change {
  op: string;
  path: string;
}

/** Judges a protected file after the job has written it, which is the first moment at which a watcher can. */
export class WrittenContents {
  /** The job changed these before the watcher could read them. */
  private readonly changedEarly = new Set<string>();

  constructor(
    private readonly contents: ContentJudge,
    patterns: readonly string[],
    scratch: string,
    startedAtMs: number,
  ) {
    const { paths } = findProtected(scratch, new ProtectedPatterns(patterns), FOLDERS_SEARCHED);
    for (const path of paths.flatMap((found) => [found, ...listFolder(found).map((entry) => entry.path)])) {
      if ((linkStatus(path)?.ctimeMs ?? Infinity) < startedAtMs) contents.remember(path);
      else this.changedEarly.add(path);
    }
  }

  findingFor(path: string, { op, path: formerPath }: Change, { kind }: Protection): Finding | undefined {
    const status = linkStatus(path);
    // What is gone again has planted nothing.
    if (!status || (status.isDirectory() && op === "metadata")) return "inert";
    if (op === "metadata" && (formerPath !== path || this.changedEarly.has(path))) return "harmless";
    const found = this.contents.examineInPlace(kind, path, readContent(path))?.finding;
    // An edit that changed nothing cannot be told from a plant without the file as it was.
    return (
      found ?? (this.changedEarly.has(path) && op !== "create" && op !== "symlink" ? "doubtful" : undefined)
    );
  }
}
