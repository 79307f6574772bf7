import { isWithin } from "@/lib/policy/path-map";
import type { Grant } from "../kernel/landlock";
import type { FolderEntry } from "../protection/list-folder";
import type { FileBoundary } from "./plan";

/**
 * Landlock can only allow. So a readable folder with something blocked below it is granted piece by piece:
 * listing on the folder, and reading on each entry that leads to nothing blocked.
 */
export function planGrants(boundary: FileBoundary, list: (folder: string) => FolderEntry[]): Grant[] {
  const grants: Grant[] = [];
  const isUnder = (path: string, folders: string[]): boolean =>
    folders.some((folder) => isWithin(path, folder));

  const grantReading = (path: string, blocked: string[]): void => {
    if (isUnder(path, blocked)) return;
    const blockedBelow = blocked.filter((each) => isWithin(each, path));
    grants.push({ path, access: blockedBelow.length === 0 ? "read" : "list" });
    if (blockedBelow.length === 0) return;
    // A link is never followed: what it leads to is granted, or not, where that really lies.
    for (const entry of list(path)) if (entry.type !== "link") grantReading(entry.path, blockedBelow);
  };

  for (const path of new Set(boundary.readable)) {
    // Reading everything does not extend to devices, among which are the raw disks.
    grantReading(path, path === "/" ? [...boundary.unreadable, "/dev"] : boundary.unreadable);
  }
  for (const path of new Set(boundary.writable)) {
    if (!isUnder(path, [...boundary.unreadable, ...boundary.readOnly]))
      grants.push({ path, access: "write" });
  }
  return grants;
}
