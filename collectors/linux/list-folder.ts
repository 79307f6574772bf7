import { readdirSync } from "node:fs";
import { decodeLatin1, fsPath } from "./byte-strings";

export interface FolderEntry {
  name: string;
  path: string;
  type: "folder" | "link" | "other";
}

/** Empty when the folder cannot be read. */
export function listFolder(folder: string): FolderEntry[] {
  try {
    const prefix = folder === "/" ? "/" : `${folder}/`;
    return readdirSync(fsPath(folder), { withFileTypes: true, encoding: "latin1" }).map((entry) => {
      const name = decodeLatin1(entry.name);
      const type = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "other";
      return { name, path: prefix + name, type };
    });
  } catch {
    return [];
  }
}
