import { lstatSync, readdirSync, type Dirent } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "@/lib/node/system/errors";
import { RESERVE } from "./layout";

/** Other collectors add and delete meanwhile, so what has gone counts as empty. */
export function entriesOf(folder: string): Dirent[] {
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** The bytes in a file, or in all of a folder's files. */
export function sizeOf(folder: string, entry: Dirent): number {
  const path = join(folder, entry.name);
  // Holds are outside the cap, since one must always be made.
  if (entry.isDirectory()) return entry.name === "stops" || entry.name === "consoles" ? 0 : folderSize(path);
  return entry.name === RESERVE ? 0 : (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0);
}

export function folderSize(folder: string): number {
  return entriesOf(folder).reduce((bytes, entry) => bytes + sizeOf(folder, entry), 0);
}
