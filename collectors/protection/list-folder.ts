import { readdirSync } from "node:fs";
import { decodeBytes, encodeBytes } from "../kernel/byte-strings";

export interface FolderEntry {
  name: string;
  path: string;
  type: "folder" | "link" | "other";
}

/** Empty when the folder cannot be read. */
export function listFolder(folder: string): FolderEntry[] {
  try {
    return readdirSync(encodeBytes(folder), { withFileTypes: true, encoding: "buffer" }).map((entry) => {
      const name = decodeBytes(entry.name);
      const type = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "other";
      return { name, path: `${folder === "/" ? "" : folder}/${name}`, type };
    });
  } catch {
    return [];
  }
}
