import { fstatSync, lstatSync, type Stats } from "node:fs";
import { orUndefined } from "@/lib/node/system/errors";
import { fsPath } from "./byte-strings";

/** Distinguishes files that the run created from older ones. Plain data, to be sent to the gate's thread. */
export interface RunOrigin {
  startedAtMs: number;
  /** Inodes of the repositories found before the run and of their folders, for where no birth time is kept. */
  oldInodes: number[];
  /** Where `JobPlaces` keeps its record, which tells what earlier runs may have made. */
  placesFolder?: string;
}

export function linkStatus(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(fsPath(path), { throwIfNoEntry: false }));
}

/** The path's inode, if the run made it. Unlike the other times, a birth time cannot be set. */
export function inodeIfNew(path: string, origin: RunOrigin): number | undefined {
  const status = linkStatus(path);
  if (!status || origin.oldInodes.includes(status.ino)) return undefined;
  return status.birthtimeMs === 0 || status.birthtimeMs >= origin.startedAtMs ? status.ino : undefined;
}

export function isSameFile(a: number, b: number): boolean {
  const [first, second] = [fstatSync(a), fstatSync(b)];
  return first.dev === second.dev && first.ino === second.ino;
}
