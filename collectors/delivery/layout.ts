import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

const RUN_PREFIX = "run-";
export type RunFolderName = `${typeof RUN_PREFIX}${string}`;

export const LOCK = "lock";
export const HEADER = "run.json";
export const FINAL = "final.json";
export const RESERVE = "reserve";

const MARK_LENGTH = 12;

/** Ends like the run's id, so that a hold, which names this folder, can be matched to the run's set-aside files. */
export function newRunFolderName(runId: string): RunFolderName {
  return `${RUN_PREFIX}${Date.now()}-${runMarkOf(runId)}`;
}

export const runMarkOf = (idOrFolderName: string): string => idOrFolderName.slice(-MARK_LENGTH);

export function isRunFolderName(name: string): name is RunFolderName {
  return name.startsWith(RUN_PREFIX);
}

export function isUndelivered(folder: string): boolean {
  return existsSync(join(folder, HEADER));
}

/** Oldest first. */
export function listRunFolders(spoolFolder: string): string[] {
  if (!existsSync(spoolFolder)) return [];
  const names = readdirSync(spoolFolder).filter(isRunFolderName);
  return names.sort().map((name) => join(spoolFolder, name));
}
