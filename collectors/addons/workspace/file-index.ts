import { existsSync, readFileSync, statfsSync, type Stats } from "node:fs";
import { CTIME_FILE_SYSTEMS } from "@/collectors/linux/constants";
import { parseObject } from "@/lib/text/json";
import type { Store } from "./store";

/** No job can set a ctime. On tmpfs a write through `mmap` leaves it alone, and NFS has another clock. */
const KEEPS_CTIME = new Set(Object.values(CTIME_FILE_SYSTEMS));
/** A file this fresh could be written again within the same tick of the disk's clock. */
const RACY_MS = { fine: 50, wholeSeconds: 2050 };

type Stamp = [inode: number, size: number, mtimeMs: number, ctimeMs: number, hash: string];

interface Saved {
  /** A listing that has all of these hashes. `cleanup` removes the index with it. */
  tree: string;
  stamps: Stamp[];
}

export function readIndex(file: string): Saved | undefined {
  const saved = existsSync(file) ? parseObject(readFileSync(file, "utf8")) : undefined;
  return Array.isArray(saved?.stamps) ? (saved as unknown as Saved) : undefined;
}

/** What a folder's files held at its last snapshot, so that those untouched since need not be read. */
export class FileIndex {
  private readonly file: string;
  private readonly isTrusted: boolean;
  private readonly saved: Saved | undefined;
  private readonly known = new Map<number, Stamp>();
  private readonly stamps: Stamp[] = [];
  private hasLearnt = false;

  constructor(
    private readonly store: Store,
    folder: string,
    { rereads = false },
  ) {
    this.file = store.folderFile(folder, "index");
    this.isTrusted = KEEPS_CTIME.has(statfsSync(folder).type >>> 0);
    this.saved = this.isTrusted && !rereads ? readIndex(this.file) : undefined;
    for (const stamp of this.saved?.stamps ?? []) this.known.set(stamp[0], stamp);
  }

  hashOf({ ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
    const stamp = this.known.get(ino);
    if (stamp?.[1] !== size || stamp[2] !== mtimeMs || stamp[3] !== ctimeMs) return undefined;
    this.stamps.push(stamp);
    return stamp[4];
  }

  /** `status` was taken just after `seenAtMs`, and before the file was read. */
  learn({ ino, size, mtimeMs, ctimeMs }: Stats, seenAtMs: number, hash: string): void {
    const isRacy = seenAtMs - ctimeMs < (ctimeMs % 1000 === 0 ? RACY_MS.wholeSeconds : RACY_MS.fine);
    if (isRacy || !Number.isSafeInteger(ino)) return;
    this.stamps.push([ino, size, mtimeMs, ctimeMs, hash]);
    this.hasLearnt = true;
  }

  save(tree: string): void {
    if (!this.isTrusted || (!this.hasLearnt && tree === this.saved?.tree)) return;
    this.store.write(this.file, JSON.stringify({ tree, stamps: this.stamps }), { isDurable: false });
  }
}
