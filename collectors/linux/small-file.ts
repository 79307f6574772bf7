import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { encodeBytes } from "./byte-strings";
import { O_PATH } from "./constants";
import { linkStatus } from "./origin";

const MAX_BYTES = 1 << 20;

/**
 * Undefined when the file is missing, unreadable or too large, and when a job has left something else in its place.
 * Opening a pipe or a leased file would block the collector, and opening a device can set it going.
 */
export function readRegularFile(path: string, maxBytes: number, flags = 0): Buffer | undefined {
  let place: number | undefined;
  try {
    place = openSync(encodeBytes(path), O_PATH | flags);
    const status = fstatSync(place);
    if (!status.isFile() || status.size > maxBytes) return undefined;
    const bytes = readBytes(`/proc/self/fd/${place}`, maxBytes, constants.O_NONBLOCK);
    return bytes.length > maxBytes ? undefined : bytes;
  } catch {
    return undefined;
  } finally {
    if (place !== undefined) closeSync(place);
  }
}

/** The text of a settings file. */
export function readSmallFile(path: string, maxBytes = MAX_BYTES): string | undefined {
  const bytes = linkStatus(path) && readRegularFile(path, maxBytes);
  return bytes && new TextDecoder().decode(bytes);
}

/** Reads until there are more than `limit` bytes, since a pipe has no size to check first. 0 is standard input. */
export function readBytes(file: string | 0, limit: number, flags = 0): Buffer {
  const descriptor = file === 0 ? file : openSync(encodeBytes(file), constants.O_RDONLY | flags);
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
