/** The calls that Node lacks. Loaded on demand, so that importing the library loads no native code. */
import { closeSync, openSync } from "node:fs";
import { getSystemErrorName, promisify } from "node:util";
import koffi from "koffi";

export { tryLock } from "@/lib/node/system/lock";

const libc = koffi.load(null);
const syncfs = libc.func("int syncfs(int)");
const mkfifo = libc.func("int mkfifo(const void *, uint32_t)");

export async function syncFileSystem(folder: string): Promise<void> {
  const descriptor = openSync(folder, "r");
  const result = await promisify(syncfs.async)(descriptor);
  closeSync(descriptor);
  if (result !== 0) throw new Error(`The disk of ${folder} reported a failed write.`);
}

export function makeFifo(path: string | Buffer): void {
  if (mkfifo(Buffer.concat([Buffer.from(path), Buffer.of(0)]), 0o600) === 0) return;
  const errno = -koffi.errno();
  throw Object.assign(new Error(getSystemErrorName(errno)), { errno });
}
