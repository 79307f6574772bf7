import { statfsSync } from "node:fs";
import { log } from "./log";

export const DISK_STATES = ["ok", "low", "full"] as const;
export type DiskState = (typeof DISK_STATES)[number];

export const DISK_IS_FULL =
  "The database's disk is full. Collectors keep their events, and the console recovers by itself once there is room.";

const MB = 2 ** 20;
/** Postgres makes its log in files of 16 MB. Routine events stop here, so that verdicts can still be stored. */
const FULL_BELOW_BYTES = 18 * MB;
const STOPS_NEED_BYTES = MB;
/** A tenth of the disk, within these bounds. */
const LOW_BELOW_BYTES = { least: 256 * MB, most: 10_240 * MB };
/** How long a server that refused a write counts as full, unless it takes another. */
const REFUSAL_LASTS_MS = 60_000;

/** How much room the database has. Of a Postgres server, all that is known is when it refuses a write. */
export class DatabaseDisk {
  /** The embedded database has met a full disk, and waits for room. */
  isStopped = false;
  private refusedAt = -Infinity;
  private logged: DiskState = "ok";

  /** `folder` is the embedded database's. */
  constructor(private readonly folder: string | undefined) {}

  get space(): { freeBytes: number; totalBytes: number } | undefined {
    if (this.folder === undefined) return undefined;
    const { bavail, blocks, bsize } = statfsSync(this.folder);
    return { freeBytes: bavail * bsize, totalBytes: blocks * bsize };
  }

  get hasRoom(): boolean {
    return (this.space?.freeBytes ?? Infinity) >= FULL_BELOW_BYTES;
  }

  /** Logs each change. */
  get state(): DiskState {
    const { freeBytes = Infinity, totalBytes = 0 } = this.space ?? {};
    const lowBelow = Math.min(Math.max(totalBytes / 10, LOW_BELOW_BYTES.least), LOW_BELOW_BYTES.most);
    const isFull =
      this.isStopped || freeBytes < FULL_BELOW_BYTES || Date.now() - this.refusedAt < REFUSAL_LASTS_MS;
    const state = isFull ? "full" : freeBytes < lowBelow ? "low" : "ok";
    if (state !== this.logged) {
      const facts = { folder: this.folder, free_bytes: freeBytes };
      if (state === "full")
        log.error(facts, "the database's disk is full, so events are refused until there is room");
      else if (state === "low") log.warn(facts, "the database's disk is nearly full");
      else log.info(facts, "the database's disk has room again");
      this.logged = state;
    }
    return state;
  }

  /** A server is always asked, since only that shows whether it has room again. */
  takesBatch({ isStop }: { isStop: boolean }): boolean {
    if (this.folder === undefined || this.state !== "full") return true;
    return isStop && (this.space?.freeBytes ?? 0) >= STOPS_NEED_BYTES;
  }

  noteStopped(isStopped: boolean): void {
    this.isStopped = isStopped;
    void this.state;
  }

  noteRefusedWrite(): void {
    this.refusedAt = Date.now();
    void this.state;
  }

  noteWrite(): void {
    this.refusedAt = -Infinity;
  }
}
