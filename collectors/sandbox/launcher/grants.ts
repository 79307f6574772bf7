import type { Grant } from "@/collectors/linux/landlock";
import type { FolderEntry } from "@/collectors/linux/list-folder";
import { PathSet } from "@/lib/text/path-map";
import type { FileBoundary } from "./plan";

/**
 * Landlock can only allow. So a readable folder with something blocked below it is granted piece by piece:
 * listing on the folder, and reading on each entry that leads to nothing blocked.
 */
export function planGrants(boundary: FileBoundary, list: (folder: string) => FolderEntry[]): Grant[] {
  const grants: Grant[] = [];
  const grantAround = (readable: string[], unreadable: string[], withheld: string[] = []): void => {
    const blocked = new PathSet(unreadable);
    // Unlike a block, these do not undo a grant of something inside them.
    const skipped = new Set(withheld);
    const avoided = new PathSet([...unreadable, ...withheld]);
    const grantReading = (path: string): void => {
      if (blocked.covers(path) || skipped.has(path)) return;
      const isWhole = path !== "/" && !avoided.hasBelow(path);
      grants.push({ path, access: isWhole ? "read" : "list" });
      if (isWhole) return;
      // A link is never followed: what it leads to is granted, or not, where that really lies.
      // Reading everything does not extend to devices, among which are the raw disks.
      for (const entry of list(path))
        if (entry.type !== "link" && entry.path !== "/dev") grantReading(entry.path);
    };
    for (const path of new Set(readable)) grantReading(path);
  };

  const unwritable = new PathSet([...boundary.unreadable, ...boundary.readOnly]);
  // What may be written may be read, and a block on writing alone does not take that away.
  const frozen = boundary.writable.filter((path) => unwritable.covers(path));
  grantAround([...boundary.readable, ...frozen], boundary.unreadable);
  grantAround(boundary.grouped?.readable ?? [], boundary.unreadable, boundary.grouped?.withheld);
  for (const path of boundary.listable ?? []) grants.push({ path, access: "list" });
  for (const path of new Set(boundary.writable))
    if (!unwritable.covers(path)) grants.push({ path, access: "write" });
  const { readable = [], writable = [], hidden = [] } = boundary.excepted ?? {};
  grantAround(readable, hidden);
  for (const path of writable) grants.push({ path, access: "write" });
  return grants;
}
