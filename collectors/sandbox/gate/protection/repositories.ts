import { dirname, join, resolve } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { inodeIfNew, linkStatus, type RunOrigin } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readSmallFile } from "@/collectors/linux/small-file";
import type { Git } from "@/collectors/sandbox/git/git";
import { History } from "@/collectors/sandbox/git/history";
import { readTips } from "@/collectors/sandbox/git/tips";
import type { RunContext } from "@/lib/policy/context";
import { isWithin } from "@/lib/text/path-map";

const MAX_NESTED_FOLDERS = 2000;

/** The repositories that were there before the run, each with its history as the job found it. */
export class Repositories {
  /** By the inode of a git folder, which stays the same wherever the job moves it. */
  private readonly histories = new Map<number, History>();
  private readonly noted = new Set<number>();
  private lastNoted = "\0";

  constructor(
    private readonly context: RunContext,
    private readonly origin: RunOrigin,
    private readonly git: Git,
  ) {}

  isOld(path: string): boolean {
    return linkStatus(path) !== undefined && inodeIfNew(path, this.origin) === undefined;
  }

  /** Called before every write. A repository's references are read just before the job first changes anything in it. */
  beforeWrite(path: string): void {
    const common = this.context.repository?.commonFolder;
    const at = path.includes("/.git") ? `${path}/`.indexOf("/.git/") : -1;
    const folder =
      common && isWithin(path, common) ? common : at < 0 ? undefined : path.slice(0, at + "/.git".length);
    if (folder === undefined || (folder === this.lastNoted && path !== folder)) return;
    // The folder at this path may be another one after a write to the path itself, or above it.
    this.lastNoted = path === folder ? "\0" : folder;
    this.note(folder);
  }

  /** After a folder has moved, the same path may lead to another repository. */
  forgetPaths(): void {
    this.lastNoted = "\0";
  }

  /** The history of the innermost work tree round a path, and the path within that. */
  historyOf(path: string): { history: History; name: string } | undefined {
    for (let workTree = dirname(path); workTree !== "/"; workTree = dirname(workTree)) {
      const dotGit = join(workTree, ".git");
      if (!linkStatus(dotGit)) continue;
      const pointer = readSmallFile(dotGit)
        ?.trim()
        .replace(/^gitdir: /, "");
      const gitFolder = realPath(resolve(workTree, pointer?.slice(0, 4096) ?? ".git"));
      this.beforeWrite(gitFolder);
      const history = this.histories.get(linkStatus(gitFolder)?.ino ?? -1);
      // A job could point a work tree at another repository of the user's, but gains only what that one holds.
      if (history) return { history, name: path.slice(workTree.length + 1) };
    }
    return undefined;
  }

  /** A git folder, with those of its submodules and linked worktrees. */
  private note(root: string): void {
    const inode = linkStatus(root)?.ino;
    if (inode === undefined || this.noted.has(inode) || !this.isOld(root)) return;
    this.noted.add(inode);
    const folders = [root];
    for (const folder of folders) {
      const isGitFolder = linkStatus(join(folder, "HEAD"))?.isFile();
      const common = linkStatus(join(folder, "commondir")) ? dirname(dirname(folder)) : folder;
      if (isGitFolder)
        this.histories.set(
          linkStatus(folder)?.ino ?? -1,
          new History(this.git, folder, readTips(this.git, folder, common)),
        );
      const below = listFolder(folder).filter(
        ({ name, type }) => type === "folder" && (!isGitFolder || name === "modules" || name === "worktrees"),
      );
      if (folders.length < MAX_NESTED_FOLDERS) folders.push(...below.map(({ path }) => path));
    }
  }
}
