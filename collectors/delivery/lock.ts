import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import koffi from "koffi";

const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;

let flock: ((fd: number, operation: number) => number) | undefined;

/**
 * Returns a descriptor that holds the lock, or undefined when another does. The kernel frees the lock when
 * its holder dies, which stays true across PID namespaces and reboots, where a pid file would mislead.
 */
export function tryLock(file: string, { shared = false } = {}): number | undefined {
  flock ??= koffi.load(null).func("int flock(int, int)");
  const fd = openSync(file, "a", 0o600);
  if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) === 0) return fd;
  const errno = koffi.errno();
  closeSync(fd);
  if (errno === constants.errno.EWOULDBLOCK) return undefined;
  throw new Error(`cannot lock ${file} (errno ${errno})`);
}
