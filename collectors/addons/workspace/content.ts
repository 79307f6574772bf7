import { createHash } from "node:crypto";
import { ftruncateSync, readSync, writeSync } from "node:fs";
import type { Pace } from "./pace";

export const CHUNK_BYTES = 2 ** 20;
const HOLE = Buffer.alloc(64 * 1024);

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

export interface Content {
  hash: string;
  size: number;
}

export const sha256 = (bytes: Buffer | string): string => createHash("sha256").update(bytes).digest("hex");

/** At most `size` bytes, so that a file which keeps growing has an end. A chunk lasts until the next is read. */
export function* chunksOf(descriptor: number, size: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  for (let at = 0; at < size;) {
    const length = readSync(descriptor, buffer, 0, Math.min(buffer.length, size - at), at);
    if (length === 0) return;
    at += length;
    yield buffer.subarray(0, length);
  }
}

/** Leaves holes for long runs of zeros, and says whether the chunk ended in one. */
function writeSparsely(descriptor: number, chunk: Buffer, position: number): boolean {
  let isHole = false;
  for (let at = 0; at < chunk.length;) {
    const piece = chunk.subarray(at, at + HOLE.length);
    isHole = piece.equals(HOLE);
    at += isHole ? piece.length : writeSync(descriptor, piece, 0, piece.length, position + at);
  }
  return isHole;
}

/** Hashes the chunks, and writes them to `target` if there is one. */
export async function pour(chunks: Chunks, pace: Pace, target?: number): Promise<Content> {
  const hash = createHash("sha256");
  let size = 0;
  let endsInHole = false;
  for await (const chunk of chunks) {
    hash.update(chunk);
    if (target !== undefined) endsInHole = writeSparsely(target, chunk, size);
    size += chunk.length;
    if (pace.add(0, chunk.length)) await pace.rest();
  }
  if (target !== undefined && endsInHole) ftruncateSync(target, size);
  return { hash: hash.digest("hex"), size };
}
