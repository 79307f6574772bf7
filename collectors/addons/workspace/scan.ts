import { closeSync, constants, fstatSync, lstatSync, readlinkSync, type Stats } from "node:fs";
import { decodeBytes } from "@/collectors/linux/byte-strings";
import { ALLPERMS } from "@/collectors/linux/constants";
import { codeOf } from "@/lib/node/system/errors";
import type { Foreign } from "./bounds";
import type { Content } from "./content";
import type { FileIndex } from "./file-index";
import { Folder } from "./folder";
import { childOf, MAX_DEPTH, MAX_TIME_MS, ROOT, type FileEntry, type LeftOut, type Listing } from "./listing";
import type { Pace } from "./pace";

const BLOCK_BYTES = 512;
/** Faults of one path. Any other, such as a full disk, ends the scan. */
const UNREADABLE = new Set(["EACCES", "EPERM", "ELOOP", "ENOTDIR", "ENXIO", "EINVAL", "EAGAIN", "ESTALE"]);

export interface ScanSettings {
  foreign: Foreign;
  index: FileIndex;
  pace: Pace;
  take(descriptor: number, size: number): Promise<Content>;
  /** Holes cost a job nothing to make, and as long to read as data. */
  maxHoleBytes?: number;
  /** Hears of everything but folders, as it was when it was read. */
  onStatus?(path: string, status: Stats): void;
}

const mtimeOf = ({ mtimeMs }: Stats): number =>
  Math.max(-MAX_TIME_MS, Math.min(Math.round(mtimeMs), MAX_TIME_MS));

const accessOf = ({ mode, uid, gid }: Stats): Pick<FileEntry, "mode" | "owner"> => ({
  mode: mode & ALLPERMS,
  owner: [uid, gid],
});

class Scan {
  readonly listing: Listing = new Map();
  private holeBytes = 0;

  constructor(private readonly settings: ScanSettings) {}

  async addFolder(folder: Folder, path: string, depth: number): Promise<void> {
    const { pace } = this.settings;
    try {
      folder.widen(constants.S_IRUSR | constants.S_IXUSR);
      const names = folder.names();
      this.listing.set(path, { path, type: "folder", ...accessOf(folder.status) });
      for (const name of names) {
        const child = childOf(path, name);
        try {
          const reading = this.addEntry(folder, name, child, depth + 1);
          if (reading) await reading;
        } catch (error) {
          const code = codeOf(error) ?? "";
          const isOfStore = (error as NodeJS.ErrnoException).path?.startsWith("/proc/") === false;
          if (isOfStore || this.listing.has(child) || !(UNREADABLE.has(code) || code === "ENOENT"))
            throw error;
          if (code !== "ENOENT") this.leaveOut(child, "unreadable");
        }
        if (pace.add(1)) await pace.rest();
      }
    } finally {
      folder.close();
    }
  }

  /** Gives a promise only when there is something to wait for: most entries of most scans are known. */
  private addEntry(folder: Folder, name: string, path: string, depth: number): Promise<void> | undefined {
    const { foreign, index, onStatus } = this.settings;
    const why = foreign.get(path) ?? (depth > MAX_DEPTH ? "deep" : undefined);
    if (why) return void this.leaveOut(path, why);
    const status = lstatSync(folder.at(name));
    if (status.isFile()) {
      const hash = index.hashOf(status);
      if (hash === undefined) return this.readFile(folder, name, path);
      return void this.addFile(path, status, { hash, size: status.size });
    }
    if (status.isDirectory()) return this.addFolder(folder.enter(name), path, depth);
    onStatus?.(path, status);
    if (status.isSymbolicLink()) {
      const target = decodeBytes(readlinkSync(folder.at(name), "buffer"));
      this.listing.set(path, { path, type: "link", ...accessOf(status), target });
    } else this.listing.set(path, { path, type: status.isFIFO() ? "fifo" : "special", ...accessOf(status) });
    return undefined;
  }

  private async readFile(folder: Folder, name: string, path: string): Promise<void> {
    const { index, take, maxHoleBytes = Infinity } = this.settings;
    const descriptor = folder.openToRead(name);
    try {
      const seenAtMs = Date.now();
      const status = fstatSync(descriptor);
      if (!status.isFile()) return this.leaveOut(path, "unreadable");
      const holeBytes = this.holeBytes + Math.max(0, status.size - status.blocks * BLOCK_BYTES);
      if (holeBytes > maxHoleBytes) return this.leaveOut(path, "sparse");
      this.holeBytes = holeBytes;
      const content = await take(descriptor, status.size);
      if (content.size === status.size) index.learn(status, seenAtMs, content.hash);
      this.addFile(path, status, content);
    } finally {
      closeSync(descriptor);
    }
  }

  private addFile(path: string, status: Stats, { hash, size }: Content): void {
    const { mode, owner } = accessOf(status);
    this.listing.set(path, { path, type: "file", mode, owner, size, mtime_ms: mtimeOf(status), hash });
    this.settings.onStatus?.(path, status);
  }

  private leaveOut(path: string, why: LeftOut["why"]): void {
    this.listing.set(path, { path, type: "left-out", why });
  }
}

export async function scanFolder(folder: string, settings: ScanSettings): Promise<Listing> {
  const scan = new Scan(settings);
  await scan.addFolder(Folder.open(folder), ROOT, 0);
  return scan.listing;
}
