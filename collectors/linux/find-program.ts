import { accessSync, constants, statSync } from "node:fs";
import { orUndefined, succeeds } from "@/lib/node/system/errors";
import { encodeBytes } from "./byte-strings";

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

function isRunnable(path: string): boolean {
  const file = encodeBytes(path);
  return succeeds(() => accessSync(file, constants.X_OK)) && !!orUndefined(() => statSync(file).isFile());
}

/** Searches a PATH as a shell does. A name with a slash is taken as it is. */
export function findProgram(
  name: string,
  searchPath = DEFAULT_PATH,
  accepts = isRunnable,
): string | undefined {
  if (name.includes("/")) return name;
  return searchPath
    .split(":")
    .map((folder) => `${folder || "."}/${name}`)
    .find((path) => accepts(path));
}
