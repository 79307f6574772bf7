// File calls that Node lacks. Code that the library includes must import this lazily, since it loads koffi.
import { closeSync, openSync } from "node:fs";
import { getSystemErrorName, promisify } from "node:util";
import koffi from "koffi";

const libcFunction = (prototype: string): ReturnType<ReturnType<typeof koffi.load>["func"]> =>
  koffi.load(null).func(prototype);

export async function syncFileSystem(folder: string): Promise<void> {
  const descriptor = openSync(folder, "r");
  const result = await promisify(libcFunction("int syncfs(int)").async)(descriptor);
  closeSync(descriptor);
  if (result !== 0) throw new Error(`The disk of ${folder} reported a failed write.`);
}

export function makeFifo(path: string | Buffer): void {
  const mkfifo = libcFunction("int mkfifo(const void *, uint32_t)");
  if (mkfifo(Buffer.concat([Buffer.from(path), Buffer.of(0)]), 0o600) === 0) return;
  const errno = -koffi.errno();
  throw Object.assign(new Error(getSystemErrorName(errno)), { errno });
}

/** Gives a file this many bytes of zeros, which can then be overwritten even on a full disk. */
export function allocate(fd: number, bytes: number): void {
  const errno = libcFunction("int posix_fallocate(int, int64_t, int64_t)")(fd, 0, bytes) as number;
  if (errno === 0) return;
  const code = getSystemErrorName(-errno);
  throw Object.assign(new Error(`${code}: no room could be set aside`), { code });
}
