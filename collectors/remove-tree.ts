import { chmodSync, rmdirSync, unlinkSync } from "node:fs";
import { encodeBytes } from "./kernel/byte-strings";
import { listFolder } from "./protection/list-folder";
import { linkStatus } from "./protection/origin";

/** Unlike `rmSync`, it also removes what is read-only, as Go's module cache is. It follows no link. */
export function removeTree(path: string, isFolder = linkStatus(path)?.isDirectory()): void {
  if (!isFolder) return unlinkSync(encodeBytes(path));
  chmodSync(encodeBytes(path), 0o700);
  for (const entry of listFolder(path)) removeTree(entry.path, entry.type === "folder");
  rmdirSync(encodeBytes(path));
}
