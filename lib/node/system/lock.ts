import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import koffi from "koffi";

const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;
const RETRY_MS = 25;

let flock: ((fd: number, operation: number) => number) | undefined;

/**
 * Returns a descriptor that holds the lock, or undefined when another does. The kernel frees the lock when
 * its holder dies, which stays true across PID namespaces and reboots, where a pid file would mislead.
 */
export function tryLock(file: string, { shared = false, flags = "a" } = {}): number | undefined {
  flock ??= koffi.load(null).func("int flock(int, int)");
  const fd = openSync(file, flags, 0o600);
  if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) === 0) return fd;
  const errno = koffi.errno();
  closeSync(fd);
  if (errno === constants.errno.EWOULDBLOCK) return undefined;
  throw new Error(`cannot lock ${file} (errno ${errno})`);
}

/** Rejects when the signal fires. */
export async function waitForLock(file: string, signal?: AbortSignal): Promise<number> {
  for (;;) {
    const lock = tryLock(file);
    if (lock !== undefined) return lock;
    await sleep(RETRY_MS, undefined, { signal });
  }
}
