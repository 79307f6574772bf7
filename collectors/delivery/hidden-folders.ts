import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { listedDataFolders, ownFolders, SYSTEM_CONFIG_FOLDER, xdgFolders } from "@/lib/node/system/folders";
import { PRIVATE_FOLDER_PREFIX } from "@/lib/policy/context";
import { realPath } from "../linux/second-names";
import { configuredDataFolders } from "./config";

/** What no job may see, and no snapshot takes in. */
export function collectorFolders(): string[] {
  const folders = [ownFolders(), xdgFolders()].flatMap((each) => [
    ...Object.values(each),
    ...listedDataFolders(each.config),
  ]);
  return [...new Set([...folders, SYSTEM_CONFIG_FOLDER, ...configuredDataFolders()].map(realPath))];
}

/** The folders that may hold the private folders of this user's jobs, in order of preference. */
export function privateFolderParents(): string[] {
  const bases = [tmpdir(), "/tmp", "/var/tmp", dirname(ownFolders().homes)].map(realPath);
  return [...new Set(bases)].map((base) => join(base, `${PRIVATE_FOLDER_PREFIX}${process.getuid?.()}`));
}
