import { dirname, join, resolve } from "node:path";
import { PATH_MAX } from "@/collectors/linux/constants";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readSmallFile } from "@/collectors/linux/small-file";
import { parseGitConfig } from "../git/config-file";
import type { Findings } from "./findings";
import type { JobPlaces } from "./job-places";

export interface Repository {
  workTree: string;
  /** Holds HEAD and the index. */
  gitFolder: string;
  /** Holds the objects and the configuration. It differs from `gitFolder` in a linked worktree. */
  commonFolder: string;
}

const pathIn = (file: string, prefix = ""): string | undefined => {
  const text = readSmallFile(file)?.trim();
  const isPath = text !== undefined && text.startsWith(prefix) && text.length < PATH_MAX;
  return isPath ? realPath(resolve(dirname(file), text.slice(prefix.length))) : undefined;
};

/** git changes its folder all the time, so only its birth says whether a job made it. */
function isUsersGitFolder(folder: string, places: JobPlaces): boolean {
  const status = linkStatus(folder);
  const isGits = status?.isDirectory() && ["HEAD", "objects"].every((name) => linkStatus(join(folder, name)));
  return !!isGits && !places.mayBeJobMade(folder, status?.birthtimeMs || status?.ctimeMs);
}

/**
 * A `.git` file may be a job's, and could name any folder. It is believed only if that lies in a repository of
 * the user's and points back: a linked worktree's by its `gitdir` file, and a submodule's by `core.worktree`.
 */
function followGitFile(workTree: string, places: JobPlaces): Repository | undefined {
  const gitFile = join(workTree, ".git");
  const gitFolder = pathIn(gitFile, "gitdir: ");
  const outermost = gitFolder && /^(.*?(\.git|\.bare))\/(worktrees|modules)\//.exec(gitFolder)?.[1];
  if (!gitFolder || !outermost || !isUsersGitFolder(outermost, places)) return undefined;
  if (pathIn(join(gitFolder, "gitdir")) === gitFile && dirname(gitFolder).endsWith("/worktrees")) {
    return { workTree, gitFolder, commonFolder: dirname(dirname(gitFolder)) };
  }
  const entries = parseGitConfig(readSmallFile(join(gitFolder, "config")) ?? "") ?? [];
  const stated = entries.findLast(({ key }) => key === "core.worktree")?.value?.slice(0, PATH_MAX);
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
    // One that a job made in scratch must not hide the user's round it.
    const found = status.isFile() ? followGitFile(workTree, findings.places) : undefined;
    if (found) return found;
    if (isUsersGitFolder(gitPath, findings.places))
      return { workTree, gitFolder: gitPath, commonFolder: gitPath };
  }
  return undefined;
}

export function addRepository(findings: Findings, { workTree, commonFolder }: Repository): void {
  findings.add(workTree, "repository", "the repository that scratch lies in");
  findings.add(commonFolder, "repository", "git's own files for the repository that scratch lies in");
}
