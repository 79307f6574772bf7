import { dirname } from "node:path";
import { inodeIfNew, type RunOrigin } from "../../protection/origin";

/** A `.git` that the run made, and all of a fresh clone, hold nothing of the user's to protect. */
export class NewRepositories {
  /** The folders that the run made and then made a `.git` in. They stay exempt while they are being deleted. */
  private readonly clones = new Set<number>();

  constructor(private readonly origin: RunOrigin) {}

  noteCreation(path: string): void {
    const folder = path.endsWith("/.git") ? inodeIfNew(dirname(path), this.origin) : undefined;
    if (folder !== undefined) this.clones.add(folder);
  }

  /** Looks no higher than the folder `top`. */
  contain(path: string, top = "/"): boolean {
    for (let here = path; here.length >= top.length && here !== "/"; here = dirname(here)) {
      const inode = inodeIfNew(here, this.origin);
      // An old repository stays protected wherever it has been put.
      if (here.endsWith("/.git")) return inode !== undefined;
      if (inode !== undefined && this.clones.has(inode)) return true;
    }
    return false;
  }
}
