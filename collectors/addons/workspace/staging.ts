import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { syncPath } from "@/lib/node/system/files";
import { chunksOf, CHUNK_BYTES, pour, sha256, type Chunks, type Content } from "./content";
import { encodeListing, isForeign, type Listing } from "./listing";
import { Pace } from "./pace";
import { newId, type Store } from "./store";
import type { Snapshot } from "./types";

/** Beyond this, one sync of the whole disk is quicker than one for each. */
const MAX_SINGLE_SYNCS = 32;

export type Origin = Pick<Snapshot, "folder" | "reason"> &
  Partial<Pick<Snapshot, "label" | "run_id" | "quarantined">>;

/** The new objects of one snapshot, which join the store together. Its user holds the store's lock. */
export class Staging {
  private readonly folder: string;
  private readonly files = new Map<string, string>();
  private count = 0;

  constructor(
    private readonly store: Store,
    private readonly pace: Pace,
  ) {
    this.folder = mkdtempSync(`${store.path("staging")}/`);
  }

  async add(chunks: Chunks, pace = this.pace): Promise<Content> {
    const file = `${this.folder}/${this.count++}`;
    const descriptor = openSync(file, "wx", 0o600);
    const content = await pour(chunks, pace, descriptor).finally(() => closeSync(descriptor));
    this.files.set(content.hash, file);
    return content;
  }

  /** Read first without copying, since the store often has it already. */
  async addFile(descriptor: number, size: number): Promise<Content> {
    const small =
      size <= CHUNK_BYTES ? Array.from(chunksOf(descriptor, size), (part) => Buffer.from(part)) : undefined;
    const content = await pour(small ?? chunksOf(descriptor, size), this.pace);
    if (this.files.has(content.hash) || this.store.has(content)) return content;
    return this.add(small ?? chunksOf(descriptor, size));
  }

  read(hash: string): Buffer | undefined {
    const file = this.files.get(hash);
    return file === undefined ? undefined : readFileSync(file);
  }

  async commit(listing: Listing, origin: Origin): Promise<Snapshot> {
    const bytes = encodeListing(listing.values());
    const tree = sha256(bytes);
    if (!this.store.has({ hash: tree, size: bytes.length })) await this.add([bytes], new Pace());
    await this.publish();
    const totals = { files: 0, bytes: 0, left_out: 0 };
    for (const entry of listing.values()) {
      if (entry.type === "left-out") totals.left_out += Number(!isForeign(entry));
      else if (entry.type !== "folder") totals.files += 1;
      if (entry.type === "file") totals.bytes += entry.size;
    }
    const { folder, reason, label = null, run_id = null, quarantined = false } = origin;
    const created_at = new Date().toISOString();
    return this.store.record({
      id: newId(),
      folder,
      created_at,
      reason,
      label,
      run_id,
      quarantined,
      tree,
      ...totals,
    });
  }

  discard(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async publish(): Promise<void> {
    if (this.files.size === 0) return;
    this.pace.begin("Writing to disk");
    await this.pace.rest();
    await this.sync([...this.files.values()]);
    const folders = new Set<string>();
    for (const [hash, file] of this.files) {
      const object = this.store.objectPath(hash);
      if (!folders.has(dirname(object))) mkdirSync(dirname(object), { recursive: true, mode: 0o700 });
      folders.add(dirname(object));
      renameSync(file, object);
      if (this.pace.add(1)) await this.pace.rest();
    }
    await this.sync([...folders, this.store.path("objects")]);
  }

  private async sync(paths: string[]): Promise<void> {
    if (paths.length <= MAX_SINGLE_SYNCS) paths.forEach(syncPath);
    else await (await import("@/collectors/linux/file-calls")).syncFileSystem(this.folder);
  }
}
