import { listFolder } from "@/collectors/linux/list-folder";
import { PACKAGE_FOLDERS, type ProtectedPatterns } from "@/lib/policy/protected-paths";
import { componentsOf } from "@/lib/text/path-map";

/** Keeps the search of a huge folder from holding up the job. It goes level by level, so the top is covered. */
export const MAX_FOLDERS_SEARCHED = 10_000;

export interface ProtectedSearch {
  paths: string[];
  /** Every `.git`, folder or file. */
  repositories: string[];
  complete: boolean;
}

/** The protected paths that exist below a folder. */
export function findProtected(
  root: string,
  patterns: ProtectedPatterns,
  maxFolders = MAX_FOLDERS_SEARCHED,
): ProtectedSearch {
  const found: ProtectedSearch = { paths: [], repositories: [], complete: true };
  const rootDepth = componentsOf(root).length;
  const folders = [root];
  for (const [index, folder] of folders.entries()) {
    if (index === maxFolders) return { ...found, complete: false };
    for (const { name, path, type } of listFolder(folder)) {
      if (name === ".git") found.repositories.push(path);
      const match = patterns.mayEndWith(name) ? patterns.match(componentsOf(path), rootDepth) : undefined;
      const isWorktreeLink = name === ".git" && type !== "folder" && match !== undefined;
      if (match?.whole || isWorktreeLink) found.paths.push(path);
      else if (type === "folder" && !PACKAGE_FOLDERS.has(name) && !path.endsWith("/.git/objects")) {
        // A shallow search must still reach the hooks.
        if (name === ".git") folders.splice(index + 1, 0, path);
        else folders.push(path);
      }
    }
  }
  return found;
}
