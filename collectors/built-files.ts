import { join } from "node:path";

/** The build defines it for each kind of bundle. */
declare const DIST_FOLDER: string;

export function builtFile(name: string): string {
  return join(DIST_FOLDER, name);
}

/** What bubblewrap puts in the place of a blocked file. */
export function placeholderFile(): string {
  return builtFile("empty");
}
