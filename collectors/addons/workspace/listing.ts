/** A snapshot's listing is JSON Lines: one entry a path, each folder before what it holds. */
import { posix } from "node:path";
import { decodeBytes, encodeBytes } from "@/collectors/linux/byte-strings";
import { ALLPERMS } from "@/collectors/linux/constants";
import { parseObject } from "@/lib/text/json";

export const ROOT = ".";
export const MAX_DEPTH = 500;
const MAX_NAME_BYTES = 1024;
const MAX_TARGET_BYTES = 4095;
export const MAX_TIME_MS = 8.64e15;

export const WHY_LEFT_OUT = {
  own: "it belongs to the collector",
  mount: "it is a mount point",
  unreadable: "it cannot be read",
  deep: `it lies more than ${MAX_DEPTH} folders deep`,
  sparse: "it is a very large file of holes",
} as const;

interface Present {
  /** Relative. A byte that is not UTF-8 is a lone surrogate. */
  path: string;
  mode: number;
  /** Left out of an export. */
  owner?: [uid: number, gid: number];
}

export type FileEntry = Present & { type: "file"; size: number; mtime_ms: number; hash: string };
export type LeftOut = { path: string; type: "left-out"; why: keyof typeof WHY_LEFT_OUT };
export type SavedEntry =
  | FileEntry
  | (Present & { type: "link"; target: string })
  | (Present & { type: "folder" | "fifo" | "special" });
export type Entry = SavedEntry | LeftOut;
export type Listing = Map<string, Entry>;

export const childOf = (folder: string, name: string): string =>
  folder === ROOT ? name : `${folder}/${name}`;

/** Mounts and the collector's own files are not part of the folder, so they count as neither changes nor gaps. */
export const isForeign = (entry: Entry | undefined): boolean =>
  entry?.type === "left-out" && (entry.why === "own" || entry.why === "mount");

export function encodeListing(entries: Iterable<Entry>): Buffer {
  return Buffer.from(Array.from(entries, (entry) => `${JSON.stringify(entry)}\n`).join(""));
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
export const isHash = (value: unknown): value is string =>
  typeof value === "string" && /^[0-9a-f]{64}$/.test(value);

/** Two spellings of the same bytes would let one entry pass for another. */
function isBytes(text: unknown, most: number): text is string {
  if (typeof text !== "string" || text === "" || text.includes("\0")) return false;
  const bytes = encodeBytes(text);
  return bytes.length <= most && decodeBytes(bytes) === text;
}

function placeFault(path: unknown, earlier: Listing): string | undefined {
  if (earlier.size === 0) return path === ROOT ? undefined : "must be the folder itself";
  const names = typeof path === "string" ? path.split("/") : [""];
  const isPlain = names.every((name) => name !== "" && name !== "." && name !== "..");
  if (typeof path !== "string" || !isPlain || !isBytes(names.at(-1), MAX_NAME_BYTES))
    return "has a path that is not a plain name inside the folder";
  if (names.length > MAX_DEPTH + 1) return "lies too deep";
  if (earlier.has(path)) return "repeats a path";
  return earlier.get(posix.dirname(path))?.type === "folder" ? undefined : "does not lie in a listed folder";
}

/** Only the known fields are taken. */
function entryOf(given: Record<string, unknown>): Entry | undefined {
  const { type, mode, owner, size, mtime_ms, hash, target, why } = given;
  const path = given.path as string;
  if (path === ROOT && type !== "folder") return undefined;
  if (type === "left-out")
    return Object.hasOwn(WHY_LEFT_OUT, String(why)) ? { path, type, why: why as LeftOut["why"] } : undefined;
  const isOwner = owner === undefined || (Array.isArray(owner) && owner.length === 2 && owner.every(isCount));
  if (!isCount(mode) || mode > ALLPERMS || !isOwner) return undefined;
  const present = { mode, owner: owner as Present["owner"] };
  if (type === "folder" || type === "fifo" || type === "special") return { path, type, ...present };
  if (type === "link")
    return isBytes(target, MAX_TARGET_BYTES) ? { path, type, ...present, target } : undefined;
  const isTime = typeof mtime_ms === "number" && Math.abs(mtime_ms) <= MAX_TIME_MS;
  if (type !== "file" || !isCount(size) || !isTime || !isHash(hash)) return undefined;
  return { path, type, ...present, size, mtime_ms, hash };
}

/** Adds a line that may be hostile, or says what is wrong with it. */
export function addLine(listing: Listing, line: string): string | undefined {
  const given = parseObject(line);
  const fault = given && placeFault(given.path, listing);
  const entry = given && !fault ? entryOf(given) : undefined;
  if (!entry) return `entry ${listing.size + 1} ${fault ?? "is malformed"}`;
  listing.set(entry.path, entry);
  return undefined;
}
