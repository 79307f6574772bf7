import { chmodSync, mkdtempSync, renameSync, rmdirSync, unlinkSync } from "node:fs";
import { fsPath } from "./byte-strings";
import { listFolder } from "./list-folder";
import { linkStatus } from "./origin";

/** Well short of the longest path that the kernel takes, even when each character is several bytes. */
const MAX_PATH_LENGTH = 800;

/** Unlike `rmSync`, it also removes what is read-only, as Go's module cache is, or nested too deeply to name. */
export function removeTree(root: string): void {
  if (!linkStatus(root)?.isDirectory()) return unlinkSync(fsPath(root));
  const lifted: string[] = [];
  const remove = (folder: string): void => {
    chmodSync(fsPath(folder), 0o700);
    if (folder.length > root.length + MAX_PATH_LENGTH) {
      const place = mkdtempSync(`${root}/`);
      lifted.push(place);
      return renameSync(fsPath(folder), place);
    }
    for (const { path, type } of listFolder(folder)) {
      if (type === "folder") remove(path);
      else unlinkSync(fsPath(path));
    }
    if (folder !== root) rmdirSync(fsPath(folder));
  };
  remove(root);
  for (const folder of lifted) remove(folder);
  rmdirSync(fsPath(root));
}
