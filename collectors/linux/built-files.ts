import { dirname, join } from "node:path";
import { realPath } from "./second-names";

/** The build defines it for each kind of bundle. */
declare const DIST_FOLDER: string;

export function builtFile(name: string): string {
  return join(DIST_FOLDER, name);
}

/** What is mounted in the place of a blocked file. */
export function placeholderFile(): string {
  return builtFile("empty");
}

/** What the collector's own processes load when they start inside a sandbox: Node, the bundles and koffi. */
export function collectorCode(): string[] {
  const built = realPath(builtFile("."));
  const packages = /^.*?\/node_modules(?=\/)/.exec(built)?.[0] ?? join(dirname(built), "node_modules");
  return [process.execPath, built, realPath(packages)];
}
