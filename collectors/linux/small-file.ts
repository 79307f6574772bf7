import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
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

/** Reads until there are more than `limit` bytes, since a pipe has no size to check first. 0 is standard input. */
export function readBytes(file: string | 0, limit: number): Buffer {
  const descriptor = file === 0 ? file : openSync(encodeBytes(file), "r");
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total <= limit;) {
      const chunk = Buffer.allocUnsafe(Math.min(64 * 1024, limit + 1));
      const length = readSync(descriptor, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
    return Buffer.concat(chunks);
  } finally {
    if (file !== 0) closeSync(descriptor);
  }
}
