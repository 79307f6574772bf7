import type { RunRecord } from "@/lib/events/types";
import { isRoutine, MemoryQueue } from "./memory-queue";
import { encodeRecord, groupEvents } from "./records";
import type { Batch } from "./segments";
import { RunSpool } from "./spool";

export interface OutgoingBatch extends Batch {
  /** Its events are in the spool too, and will be sent again in their turn. */
  isCopy: boolean;
}

/** What a live run has yet to deliver: on disk, or in memory when the disk fails. Never throws. */
export class Outbox {
  private spool: RunSpool | undefined;
  /** Copies of urgent events, which would otherwise wait behind a flood. */
  private readonly express = new MemoryQueue();
  private readonly unspooled = new MemoryQueue();
  private spooledEvents = 0;

  constructor(
    spoolFolder: string,
    url: string,
    run: RunRecord,
    private readonly onDiskError: (error: unknown) => void,
  ) {
    this.guarded(() => (this.spool = RunSpool.create(spoolFolder, url, run)));
  }

  get isEmpty(): boolean {
    return this.express.length + this.unspooled.length === 0 && (this.spool?.segments.isEmpty ?? true);
  }

  /** How many events wait on disk. */
  get spooled(): number {
    return this.spooledEvents;
  }

  add(lines: string[], urgent: boolean): void {
    const { spool } = this;
    for (const group of groupEvents(lines)) {
      if (!spool || !this.guarded(() => spool.segments.append(encodeRecord(group)))) {
        this.unspooled.add(group);
        continue;
      }
      this.spooledEvents += group.length;
      const important = urgent ? group.filter((line) => !isRoutine(line)) : [];
      if (important.length === 0) continue;
      // Now, since the next group may start another segment.
      this.guarded(() => spool.segments.sync());
      if (spool.segments.hasBacklog) this.express.add(important);
    }
    if (urgent) this.guarded(() => spool?.sync());
  }

  next(maxBytes: number): OutgoingBatch {
    if (this.express.length > 0) return { ...this.express.read(maxBytes), isLast: false, isCopy: true };
    const onDisk = this.unspooled.length === 0 ? this.readSpool(maxBytes) : undefined;
    if (onDisk) return onDisk;
    const batch = this.unspooled.read(maxBytes);
    return { ...batch, isLast: batch.isLast && (this.spool?.segments.isEmpty ?? true), isCopy: false };
  }

  recordEnd(finalRun: RunRecord): void {
    this.guarded(() => this.spool?.writeFinal(finalRun));
  }

  /** Deletes the run's spool when all was delivered, and otherwise leaves it for the next collector. */
  close(delivered: boolean): void {
    const { spool } = this;
    this.spool = undefined;
    if (!delivered) this.guarded(() => spool?.sync());
    this.guarded(() => (delivered ? spool?.remove() : spool?.release()));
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
      this.onDiskError(error);
      this.close(false);
      return undefined;
    }
  }

  private guarded(action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      this.onDiskError(error);
      return false;
    }
  }
}
