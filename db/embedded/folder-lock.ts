import { openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import koffi from "koffi";

const LOCK_EX = 2;
const LOCK_NB = 4;

// Long enough for the database of a console that was just killed to close.
const ATTEMPTS = 40;
const PAUSE_MS = 100;

/**
 * Holds the folder until this process ends. PGlite has no lock of its own, and a second opener
 * loses rows. The kernel drops an flock with its holder, so none is ever stale.
 */
export async function lockFolder(folder: string): Promise<void> {
  const flock = koffi.load(null).func("int flock(int fd, int operation)");
  const descriptor = openSync(join(folder, "database.lock"), "w", 0o600);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) === 0) return;
    if (koffi.errno() !== koffi.os.errno.EAGAIN) throw new Error("its file system does not support locks");
    await sleep(PAUSE_MS);
  }
  throw new Error("another console is using it. Stop that one, or choose another --data-dir");
}
