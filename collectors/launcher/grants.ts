import { PathSet } from "@/lib/policy/path-map";
import type { Grant } from "../kernel/landlock";
import type { FolderEntry } from "../protection/list-folder";
import type { FileBoundary } from "./plan";

/**
 * Landlock can only allow. So a readable folder with something blocked below it is granted piece by piece:
 * listing on the folder, and reading on each entry that leads to nothing blocked.
 */
export function planGrants(boundary: FileBoundary, list: (folder: string) => FolderEntry[]): Grant[] {
  const grants: Grant[] = [];
  const grantReading = (path: string, blocked: PathSet): void => {
    if (blocked.covers(path)) return;
    const isWhole = !blocked.hasBelow(path);
    grants.push({ path, access: isWhole ? "read" : "list" });
    if (isWhole) return;
    // A link is never followed: what it leads to is granted, or not, where that really lies.
    for (const entry of list(path)) if (entry.type !== "link") grantReading(entry.path, blocked);
  };
  const grantAround = (readable: string[], unreadable: string[]): void => {
    const blocked = new PathSet(unreadable);
    // Reading everything does not extend to devices, among which are the raw disks.
    for (const path of new Set(readable))
      grantReading(path, path === "/" ? new PathSet([...unreadable, "/dev"]) : blocked);
  };

  const unwritable = new PathSet([...boundary.unreadable, ...boundary.readOnly]);
  // What may be written may be read, and a block on writing alone does not take that away.
  const frozen = boundary.writable.filter((path) => unwritable.covers(path));
  grantAround([...boundary.readable, ...frozen], boundary.unreadable);
  for (const path of new Set(boundary.writable))
    if (!unwritable.covers(path)) grants.push({ path, access: "write" });
  const { readable = [], writable = [], hidden = [] } = boundary.excepted ?? {};
  grantAround(readable, hidden);
  for (const path of writable) grants.push({ path, access: "write" });
  return grants;
}
