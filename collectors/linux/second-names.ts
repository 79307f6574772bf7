import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { orUndefined } from "@/lib/node/system/errors";
import { isWithin } from "@/lib/text/path-map";
import { decodeBytes, decodeLatin1, encodeBytes, fsPath } from "./byte-strings";
import { MAXSYMLINKS } from "./constants";
import { listFolder } from "./list-folder";
import { linkStatus } from "./origin";

/** Enough for all of a key store, and for the top levels of a browser's profile, where its secrets are. */
const MAX_ENTRIES_PER_PATH = 200;

/** Undefined when there is nothing there, or a link that leads nowhere. */
export function realPathIfThere(path: string): string | undefined {
  // Check first: most paths in a policy do not exist, and an exception from realpath is far slower.
  if (!existsSync(fsPath(path))) return undefined;
  return orUndefined(() => decodeLatin1(realpathSync.native(fsPath(path), "latin1")));
}

/** The real path, also of a file that does not exist yet. A link that leads nowhere is known by where it lies. */
export function realPath(path: string): string {
  return (
    realPathIfThere(path) ?? (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)))
  );
}

/** Whether a link inside a folder takes this path out of it. An earlier job may have planted that link. */
export function isLedOutOf(folder: string, path: string): boolean {
  return isWithin(path, folder) && !isWithin(realPath(path), folder);
}

/** Where each link that is followed to reach this path really lies. Undefined when they go round in a circle. */
export function linksOnTheWay(path: string): string[] | undefined {
  const links: string[] = [];
  const ahead = path.split("/");
  let here = "/";
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(here, name);
    if (!linkStatus(next)?.isSymbolicLink()) {
      here = next;
      continue;
    }
    if (links.push(next) > MAXSYMLINKS) return undefined;
    const target = decodeBytes(readlinkSync(encodeBytes(next), "buffer"));
    if (target.startsWith("/")) here = "/";
    ahead.unshift(...target.split("/"));
  }
  return links;
}

export interface SecondNames {
  /** Files elsewhere that links below the path lead to, as when keys are kept among dotfiles. */
  linkedFiles: string[];
  /** Files below it that have another hard link, by device and inode. */
  hardLinks: Record<string, string>;
}

export function findSecondNames(root: string): SecondNames {
  const found: SecondNames = { linkedFiles: [], hardLinks: {} };
  const paths = [root];
  for (const [index, path] of paths.entries()) {
    if (index === MAX_ENTRIES_PER_PATH) break;
    const status = linkStatus(path);
    if (status?.isDirectory())
      paths.push(
        ...listFolder(path)
          .slice(0, MAX_ENTRIES_PER_PATH)
          .map((entry) => entry.path),
      );
    else if (status?.isSymbolicLink()) {
      const target = realPath(path);
      if (linkStatus(target)?.isFile()) found.linkedFiles.push(target);
    } else if (status?.isFile() && status.nlink > 1) {
      const { dev, ino } = statSync(encodeBytes(path), { bigint: true });
      found.hardLinks[`${dev}:${ino}`] = path;
    }
  }
  return found;
}
