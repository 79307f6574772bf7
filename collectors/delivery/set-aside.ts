import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import { runMarkOf, type RunFolderName } from "./layout";
import { entriesOf, sizeOf } from "./usage";

const FOLDER = "set-aside";
/** The share of the spool's cap for this folder, so that undeliverable data cannot crowd out new events. */
const SHARE = 0.1;

/**
 * Keeps what can never be delivered, for a person to look at, and gives a sentence on where it is.
 * Never throws: on a full disk the batch would otherwise block every later one.
 */
export function setAside(
  spool: { folder: string; maxBytes: number },
  runId: string,
  extension: string,
  content: Buffer,
): { outcome: "kept" | "displaced others" | "lost"; sentence: string } {
  const name = `${encodeURIComponent(runId)}-${randomUUID().slice(0, 8)}.${extension}`;
  const file = join(spool.folder, FOLDER, name);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const deleted = makeRoom(spool.folder, SHARE * spool.maxBytes - content.length);
    writeWhole(file, content);
    const sentence = `A copy is kept in ${file}.`;
    if (deleted === 0) return { outcome: "kept", sentence };
    const cost = `To make room, ${counted(deleted, "older item")} there had to go.`;
    return { outcome: "displaced others", sentence: `${sentence} ${cost}` };
  } catch (error) {
    return { outcome: "lost", sentence: `No copy could be kept: ${messageOf(error)}.` };
  }
}

/** Returns where the file or folder now is. */
export function moveAside(spoolFolder: string, path: string): string {
  const kept = join(spoolFolder, FOLDER, basename(path));
  mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
  renameSync(path, kept);
  return kept;
}

/** What has been set aside of the run that had this folder. */
export function setAsideOf(spoolFolder: string, name: RunFolderName): string[] {
  const folder = join(spoolFolder, FOLDER);
  const own = entriesOf(folder).filter((entry) => entry.name.includes(runMarkOf(name)));
  return own.map((entry) => join(folder, entry.name));
}

/** Undefined when nothing is set aside. */
export function describeSetAside(spoolFolder: string): string | undefined {
  const items = listItems(spoolFolder);
  if (items.length === 0) return undefined;
  const size = formatSize(items.reduce((sum, { bytes }) => sum + bytes, 0));
  return `${join(spoolFolder, FOLDER)} holds ${counted(items.length, "item")} (${size}) that were damaged, that the console refused, or whose console was forgotten.`;
}

/** Newest first. */
function listItems(spoolFolder: string): { path: string; bytes: number; time: number }[] {
  const folder = join(spoolFolder, FOLDER);
  const items = entriesOf(folder).map((entry) => {
    const path = join(folder, entry.name);
    const time = lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return { path, bytes: sizeOf(folder, entry), time };
  });
  return items.sort((a, b) => b.time - a.time);
}

/** Deletes the oldest items until the rest fit, and says how many went. */
function makeRoom(spoolFolder: string, maxBytes: number): number {
  let total = 0;
  const surplus = listItems(spoolFolder).filter(({ bytes }) => (total += bytes) > maxBytes);
  for (const { path } of surplus) rmSync(path, { recursive: true, force: true });
  return surplus.length;
}

function writeWhole(file: string, content: Buffer): void {
  try {
    writeFileSync(file, content, { mode: 0o600 });
    syncPath(file);
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
}
