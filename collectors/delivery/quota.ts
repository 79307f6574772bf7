import { existsSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "@/lib/node/system/errors";
import { formatSize } from "@/lib/text/sizes";
import { FINAL } from "./layout";
import { RANK, type Rank } from "./rank";
import { entriesOf, sizeOf } from "./usage";

const MIB = 2 ** 20;

/** A rank is written while the spool is under this share of its cap, and the disk has this much free. */
const TIERS = [
  { rank: RANK.routine, share: 0.8, freeBytes: 8 * MIB },
  { rank: RANK.notable, share: 0.95, freeBytes: MIB },
  { rank: RANK.vital, share: 1, freeBytes: -Infinity },
] as const;
/** What one run may write of vital events past the cap, so that no other run can crowd out its violation. */
const OVERDRAFT_BYTES = 128 * 1024;
const RECHECK_MS = 250;
const SMALL_RUN_BYTES = MIB;

/**
 * One collector's view of the room in a spool that many share. Each measures the folder again after writing
 * 1/256 of the cap, so there is no lock to wait for and no counter that a crash could leave wrong.
 */
export class Quota {
  private used = 0;
  private free = Infinity;
  private overdrawn = 0;
  private writtenSinceMeasuring = Infinity;
  private recheckAt = 0;
  /** A long outage leaves thousands of small finished runs, which do not change until they go. */
  private readonly settledSizes = new Map<string, number>();

  constructor(
    private readonly spoolFolder: string,
    private readonly maxBytes: number,
  ) {}

  /** The lowest rank that may be written now. */
  threshold(): Rank {
    const isDue = this.writtenSinceMeasuring >= Math.min(this.maxBytes / 256, MIB);
    if (isDue || (this.lastKnownThreshold() > RANK.routine && Date.now() >= this.recheckAt)) this.measure();
    return this.lastKnownThreshold();
  }

  noteWritten(bytes: number): void {
    if (this.used >= this.maxBytes) this.overdrawn += bytes;
    this.used += bytes;
    this.free -= bytes;
    this.writtenSinceMeasuring += bytes;
  }

  /** Why some events may not be written. */
  describeShortage(): string {
    return this.used >= TIERS[0].share * this.maxBytes
      ? `it holds ${formatSize(this.used)}, and its cap is ${formatSize(this.maxBytes)} (SANDBOX_AUDIT_SPOOL_MAX)`
      : "its disk is full, or nearly";
  }

  private lastKnownThreshold(): Rank {
    const open = TIERS.find((tier) => this.used < tier.share * this.maxBytes && this.free > tier.freeBytes);
    return open?.rank ?? (this.overdrawn < OVERDRAFT_BYTES ? RANK.vital : RANK.notice);
  }

  private measure(): void {
    const began = Date.now();
    this.used = 0;
    for (const entry of entriesOf(this.spoolFolder)) {
      let bytes = this.settledSizes.get(entry.name);
      if (bytes === undefined) {
        const isFinished = existsSync(join(this.spoolFolder, entry.name, FINAL));
        bytes = sizeOf(this.spoolFolder, entry);
        if (isFinished && bytes < SMALL_RUN_BYTES) this.settledSizes.set(entry.name, bytes);
      }
      this.used += bytes;
    }
    this.free = freeBytesOf(this.spoolFolder);
    this.writtenSinceMeasuring = 0;
    this.recheckAt = Date.now() + Math.max(RECHECK_MS, 10 * (Date.now() - began));
  }
}

/** Infinity when the file system does not report its free space. A failed write then reveals a full disk. */
function freeBytesOf(folder: string): number {
  const disk = orUndefined(() => statfsSync(folder));
  return disk?.blocks ? disk.bavail * disk.bsize : Infinity;
}
