import { statSync } from "node:fs";
import { whyUnreadable } from "./errors";

/** Continues a sentence that starts with the path. Undefined when it is a folder. */
export function whyNoFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? undefined : "is not a folder";
  } catch (error) {
    return whyUnreadable(error);
  }
}
