import type { AuditEvent } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { hasRoom } from "../cli/channel";

interface Entry {
  seq: number;
  line: string;
  next?: Entry;
}

/** Stands in the place of events that a reader will never get. */
function gapEvent(first: number, last: number): AuditEvent {
  const count = last - first + 1;
  return {
    seq: last,
    ts: new Date().toISOString(),
    kind: "degradation",
    path_or_addr: "events_dropped",
    severity: "low",
    allowed: true,
    blocked: false,
    count,
    raw_detail: { message: `This reader fell behind, and missed ${counted(count, "event")}.` },
  };
}

/** What one reader has yet to read. Events wait as text: that is small, easy to measure, and gives each reader its own copy. */
export class EventQueue {
  private first: Entry | undefined;
  private last: Entry | undefined;
  private bytes = 0;
  private readSeq = 0;
  /** The last `seq` of the run, once that has ended. */
  private finalSeq: number | undefined;
  private isAbandoned = false;
  private wake: (() => void) | undefined;

  constructor(private readonly maxBytes: number) {}

  push(event: AuditEvent, line: string): void {
    if (this.isAbandoned || !hasRoom(this.bytes, this.maxBytes, event)) return;
    const entry = { seq: event.seq, line };
    if (this.last) this.last.next = entry;
    else this.first = entry;
    this.last = entry;
    this.bytes += line.length;
    this.wake?.();
  }

  end(finalSeq: number): void {
    this.finalSeq = finalSeq;
    this.wake?.();
  }

  abandon(): void {
    this.isAbandoned = true;
    this.first = this.last = undefined;
    this.wake?.();
  }

  /** Every `seq` is given once, in order: as its event, or within the count of a gap. */
  async *read(): AsyncGenerator<{ event: AuditEvent; isGap: boolean }> {
    while (!this.isAbandoned) {
      const missedUpTo = this.first ? this.first.seq - 1 : (this.finalSeq ?? 0);
      if (missedUpTo > this.readSeq) {
        const event = gapEvent(this.readSeq + 1, missedUpTo);
        this.readSeq = missedUpTo;
        yield { event, isGap: true };
      } else if (this.first) yield { event: this.take(this.first), isGap: false };
      else if (this.finalSeq !== undefined) return;
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  private take({ seq, line, next }: Entry): AuditEvent {
    this.first = next;
    if (!next) this.last = undefined;
    this.bytes -= line.length;
    this.readSeq = seq;
    return JSON.parse(line) as AuditEvent;
  }
}
