import { readdirSync } from "node:fs";
import { orUndefined } from "@/lib/node/system/errors";
import { decodeLatin1, fsPath } from "./byte-strings";

export interface FolderEntry {
  name: string;
  path: string;
  type: "folder" | "link" | "other";
}

/** Empty when the folder cannot be read. */
export function listFolder(folder: string): FolderEntry[] {
  const prefix = folder === "/" ? "/" : `${folder}/`;
  const entries = orUndefined(() => readdirSync(fsPath(folder), { withFileTypes: true, encoding: "latin1" }));
  return (entries ?? []).map((entry) => {
    const name = decodeLatin1(entry.name);
    const type = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "other";
    return { name, path: prefix + name, type };
  });
}
