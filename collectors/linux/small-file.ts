import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { encodeBytes } from "./byte-strings";
import { linkStatus } from "./origin";

const MAX_BYTES = 1 << 20;

/**
 * The text of a settings file. Undefined when it is missing, unreadable or too large, and when a job has
 * left something else in its place, such as a pipe that would block the collector.
 */
export function readSmallFile(path: string, maxBytes = MAX_BYTES): string | undefined {
  if (!linkStatus(path)) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(encodeBytes(path), constants.O_RDONLY | constants.O_NONBLOCK);
    const status = fstatSync(descriptor);
    return status.isFile() && status.size <= maxBytes
      ? new TextDecoder().decode(readFileSync(descriptor))
      : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
