import { dirname } from "node:path";
import { inodeIfNew, type RunOrigin } from "@/collectors/linux/origin";
import { nestedGitFolder, type ProtectedPatterns } from "@/lib/policy/protected-paths";

/** A `.git` that the run made, and all of a fresh clone, hold nothing of the user's to protect. */
export class NewRepositories {
  /** The folders that the run made and then made a `.git` in. They stay exempt while they are being deleted. */
  private readonly clones = new Set<number>();

  constructor(
    private readonly origin: RunOrigin,
    private readonly patterns: ProtectedPatterns,
  ) {}

  noteCreation(path: string): void {
    // Otherwise an empty `.git` in a new `.github` would unlock its workflows.
    if (!path.endsWith("/.git") || this.patterns.includesFolder(dirname(path))) return;
    const folder = inodeIfNew(dirname(path), this.origin);
    if (folder !== undefined) this.clones.add(folder);
  }

  /** Looks no higher than the folder `top`. */
  contain(path: string, top = "/"): boolean {
    const nested = nestedGitFolder(path);
    if (nested && inodeIfNew(nested, this.origin) !== undefined) return true;
    for (let here = path; here.length >= top.length && here !== "/"; here = dirname(here)) {
      const inode = inodeIfNew(here, this.origin);
      // An old repository stays protected wherever it has been put.
      if (here.endsWith("/.git")) return inode !== undefined;
      if (inode !== undefined && this.clones.has(inode)) return true;
    }
    return false;
  }
}
