import { messageOf } from "@/lib/node/system/errors";
import type { RunRecord } from "@/lib/policy/run-record";
import { spoolCapOf, type ConsoleConfig } from "./config";
import { ownerOf } from "./identity";
import { newRunFolderName, type RunFolderName } from "./layout";
import { Losses } from "./losses";
import { MemoryQueue } from "./memory-queue";
import { Quota } from "./quota";
import { RANK, rankOf, type Rank } from "./rank";
import { encodeRecord, groupEvents } from "./records";
import type { Batch } from "./segments";
import { RunSpool } from "./spool";

export interface OutgoingBatch extends Batch {
  /** Its events are in the spool too, and will be sent again in their turn. */
  isCopy: boolean;
}

/** What a live run has yet to deliver: on disk, or in memory when the disk fails or is full. Never throws. */
export class Outbox {
  private readonly folderName: RunFolderName;
  readonly losses = new Losses();
  private spool: RunSpool | undefined;
  private isClosed = false;
  private readonly quota: Quota;
  /** Copies of urgent events, which would otherwise wait behind a flood. */
  private readonly express = new MemoryQueue();
  private readonly unspooled = new MemoryQueue();
  private spooledEvents = 0;
  private hasEnded = false;
  private isDisksTurn = false;

  constructor(
    private readonly place: { spoolFolder: string; config: ConsoleConfig; run: RunRecord },
    private readonly onUnusable: (cause: string) => void,
  ) {
    this.folderName = newRunFolderName(place.run.id);
    this.quota = new Quota(place.spoolFolder, spoolCapOf(place.config));
    this.open();
  }

  get isEmpty(): boolean {
    return this.express.length + this.unspooled.length === 0 && (this.spool?.segments.isEmpty ?? true);
  }

  /** Whether some events would be gone if the collector ended now. */
  get hasUnspooled(): boolean {
    return this.unspooled.length > 0;
  }

  /** How many events wait on disk. */
  get spooled(): number {
    return this.spooledEvents;
  }

  add(lines: string[], urgent: boolean): void {
    // The disk may have been full at the start, and have room by now.
    if (urgent) this.open();
    this.losses.add(this.unspooled.add(this.write(lines, urgent), urgent));
    if (urgent) this.guarded(() => this.spool?.sync());
  }

  next(maxBytes: number): OutgoingBatch {
    if (this.express.length > 0) return { ...this.express.read(maxBytes), isLast: false, isCopy: true };
    // Alternate disk and memory, so a busy job cannot starve the disk's queue. Once the run has ended, memory goes
    // first, because it is lost when the collector exits.
    this.isDisksTurn = !this.isDisksTurn && !this.hasEnded && this.spool?.segments.isEmpty === false;
    const onDisk = this.isDisksTurn || !this.hasUnspooled ? this.readSpool(maxBytes) : undefined;
    if (onDisk) return { ...onDisk, isLast: onDisk.isLast && !this.hasUnspooled };
    const batch = this.unspooled.read(maxBytes);
    return { ...batch, isLast: batch.isLast && (this.spool?.segments.isEmpty ?? true), isCopy: false };
  }

  recordEnd(finalRun: RunRecord): void {
    this.hasEnded = true;
    this.open();
    this.guarded(() => this.spool?.writeFinal(finalRun));
  }

  /** Gives what waits in memory a last chance on disk, what matters most first. The rest is lost. */
  emptyMemory(): void {
    const lines = this.unspooled.takeAll();
    for (const rank of Object.values(RANK).toReversed()) {
      const ofRank = lines.filter((line) => rankOf(line, false) === rank);
      this.losses.add(this.write(ofRank, false));
    }
  }

  /** Deletes the run's spool when all was delivered, and otherwise leaves it for the next collector. */
  close(delivered: boolean): void {
    const { spool } = this;
    this.spool = undefined;
    this.isClosed = true;
    if (!delivered) this.guarded(() => spool?.sync());
    this.guarded(() => (delivered ? spool?.remove() : spool?.release()));
  }

  private open(): void {
    if (this.spool || this.isClosed) return;
    const { spoolFolder, config, run } = this.place;
    this.guarded(
      () => (this.spool = RunSpool.create(spoolFolder, this.folderName, ownerOf(spoolFolder, config), run)),
    );
  }

  /** Returns the events that did not get to the disk. */
  private write(lines: string[], urgent: boolean): string[] {
    const { spool } = this;
    if (!spool) return lines;
    const refused: string[] = [];
    for (const group of groupEvents(lines)) {
      const threshold = this.quota.threshold();
      if (threshold === RANK.routine && this.writeRecord(spool, group, RANK.routine, urgent)) continue;
      const ranked = group.map((line) => ({ line, rank: rankOf(line, urgent) }));
      for (const rank of Object.values(RANK).toReversed()) {
        const ofRank = ranked.filter((each) => each.rank === rank).map(({ line }) => line);
        if (ofRank.length === 0) continue;
        if (rank < threshold) this.onUnusable(this.quota.describeShortage());
        if (rank < threshold || !this.writeRecord(spool, ofRank, rank, urgent)) refused.push(...ofRank);
      }
    }
    return refused;
  }

  private writeRecord(spool: RunSpool, group: string[], rank: Rank, urgent: boolean): boolean {
    const record = encodeRecord(group);
    if (!this.guarded(() => spool.append(record, rank))) return false;
    this.quota.noteWritten(record.length);
    this.spooledEvents += group.length;
    const important = urgent ? group.filter((line) => rankOf(line, urgent) > RANK.routine) : [];
    if (important.length === 0) return true;
    // Sync now: the next record may start a new segment, and only the newest segment is synced later.
    this.guarded(() => spool.segments.sync());
    if (spool.segments.hasBacklog) this.express.add(important, urgent);
    return true;
  }

  private readSpool(maxBytes: number): OutgoingBatch | undefined {
    try {
      const batch = this.spool?.segments.read(maxBytes);
      if (!batch) return undefined;
      const acknowledge = (): void => {
        this.spooledEvents -= batch.count;
        this.guarded(batch.acknowledge);
      };
      return { ...batch, acknowledge, isCopy: false };
    } catch (error) {
      // A spool that cannot be read would hold up every later event, so the run goes on without it.
      this.onUnusable(messageOf(error));
      this.close(false);
      return undefined;
    }
  }

  private guarded(action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      this.onUnusable(messageOf(error));
      return false;
    }
  }
}
