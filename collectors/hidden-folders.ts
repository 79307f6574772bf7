import { configuredDataFolders } from "./delivery/config";
import { listedDataFolders, ownFolders, SYSTEM_CONFIG_FOLDER, xdgFolders } from "./folders";
import { realPath } from "./protection/second-names";

/** What no job may see, and no snapshot takes in. */
export function collectorFolders(): string[] {
  const folders = [ownFolders(), xdgFolders()].flatMap((each) => [
    ...Object.values(each),
    ...listedDataFolders(each.config),
  ]);
  return [...new Set([...folders, SYSTEM_CONFIG_FOLDER, ...configuredDataFolders()].map(realPath))];
}
