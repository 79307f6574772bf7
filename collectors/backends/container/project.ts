import { closeSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { nameFor, ownFolders } from "@/lib/node/system/folders";
import { tryLock } from "@/lib/node/system/lock";

const LOCK_POLL_MS = 100;
/** A folder younger than this may not have its lock yet. */
const UNLOCKED_MS = 60_000;

/** Where what is kept of a project's images or container lies. */
export function stateFolder(name: string): string {
  return join(ownFolders().environments, name);
}

/** A long-lived container belongs to the folder that its commands start in. */
export const projectName = (): string => nameFor(realPath(process.cwd()));

/** Holds the temporary files of a long-lived container's jobs. */
export function keptPrivateFolder(): string {
  return join(realPath(stateFolder(projectName())), "private");
}

/** For one run's masks and bundle, where no job can change them. What killed collectors left is cleared away. */
export function runFolder(defer: (cleanUp: () => void) => void): string {
  const all = stateFolder("runs");
  const remove = (folder: string, lock: number | undefined): void => {
    if (lock === undefined) return;
    rmSync(folder, { recursive: true, force: true });
    closeSync(lock);
  };
  for (const { path } of listFolder(all)) {
    if (Date.now() - (linkStatus(path)?.mtimeMs ?? Infinity) < UNLOCKED_MS) continue;
    try {
      remove(path, tryLock(join(path, "lock")));
    } catch {
      // Another collector is clearing it away.
    }
  }
  mkdirSync(all, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(`${all}/`);
  const lock = tryLock(join(folder, "lock"));
  defer(() => remove(folder, lock));
  return folder;
}

/** Other collectors wait their turn. The kernel frees the lock if this one dies. */
export async function whileLocked<Result>(
  file: string,
  onWait: () => void,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  let lock = tryLock(file);
  if (lock === undefined) onWait();
  while (lock === undefined) {
    await pause(LOCK_POLL_MS, undefined, { signal });
    lock = tryLock(file);
  }
  try {
    return await work();
  } finally {
    closeSync(lock);
  }
}
