import { dirname, join, resolve } from "node:path";
import { isWithin } from "@/lib/policy/path-map";
import { parseGitConfig } from "../git/config-file";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";
import { readSmallFile } from "../small-file";
import type { Findings } from "./findings";

export interface Repository {
  workTree: string;
  /** Holds HEAD and the index. */
  gitFolder: string;
  /** Holds the objects and the configuration. It differs from `gitFolder` in a linked worktree. */
  commonFolder: string;
}

const pathIn = (file: string, prefix = ""): string | undefined => {
  const text = readSmallFile(file)?.trim();
  return text?.startsWith(prefix) ? realPath(resolve(dirname(file), text.slice(prefix.length))) : undefined;
};

/**
 * A `.git` file may be a job's, and could name any repository. It is believed only if the folder that it
 * names points back: a linked worktree's by its `gitdir` file, and a submodule's by `core.worktree`.
 */
function followGitFile(workTree: string, { places }: Findings): Repository | undefined {
  const gitFile = join(workTree, ".git");
  const gitFolder = pathIn(gitFile, "gitdir: ");
  if (!gitFolder || !linkStatus(join(gitFolder, "HEAD"))) return undefined;
  const { birthtimeMs, ctimeMs } = linkStatus(gitFolder) ?? {};
  const isGitsOwn = /\.git\/(worktrees|modules)\//.test(gitFolder);
  if (!isGitsOwn && places.mayBeJobMade(gitFolder, birthtimeMs || ctimeMs)) return undefined;
  if (pathIn(join(gitFolder, "gitdir")) === gitFile && dirname(gitFolder).endsWith("/worktrees")) {
    return { workTree, gitFolder, commonFolder: dirname(dirname(gitFolder)) };
  }
  const entries = parseGitConfig(readSmallFile(join(gitFolder, "config")) ?? "") ?? [];
  const stated = entries.findLast(({ key }) => key === "core.worktree")?.value;
  const pointsBack = stated !== undefined && realPath(resolve(gitFolder, stated)) === workTree;
  return pointsBack ? { workTree, gitFolder, commonFolder: gitFolder } : undefined;
}

/** The repository that scratch lies in. None if that is a whole home, or if a job could have put it round scratch. */
export function findRepository(findings: Findings): Repository | undefined {
  const { scratch } = findings.context;
  for (let workTree = scratch; !findings.isTooWide(workTree); workTree = dirname(workTree)) {
    const gitPath = join(workTree, ".git");
    const status = linkStatus(gitPath);
    if (!status) continue;
    const isPlanted = findings.places.mayBeJobMade(gitPath, status.birthtimeMs || status.ctimeMs);
    const found = status.isFile()
      ? followGitFile(workTree, findings)
      : status.isDirectory() && linkStatus(join(gitPath, "HEAD"))
        ? { workTree, gitFolder: gitPath, commonFolder: gitPath }
        : undefined;
    // One that a job made in scratch must not hide the user's round it.
    if (found && (!isPlanted || (workTree === scratch && !isWithin(found.gitFolder, scratch)))) return found;
  }
  return undefined;
}

export function addRepository(findings: Findings, { workTree, commonFolder }: Repository): void {
  findings.add(workTree, "repository", "the repository that scratch lies in");
  findings.add(commonFolder, "repository", "git's own files for the repository that scratch lies in");
}
