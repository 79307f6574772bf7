import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";
import { rankOf } from "./rank";
import type { Batch } from "./segments";

const MIB = 2 ** 20;

/** By rank. The less an event matters, the sooner it is turned away, which keeps room for the ones that do. */
const ROOM_BYTES = [4 * MIB, 8 * MIB, 12 * MIB, Infinity] as const;

/** A small, bounded queue of events, for those that cannot wait their turn on disk or cannot get there. */
export class MemoryQueue {
  private readonly events: Buffer[] = [];
  private bytes = 0;

  get length(): number {
    return this.events.length;
  }

  /** Returns what it has no room for. */
  add(lines: string[], urgent: boolean): string[] {
    const refused: string[] = [];
    for (const line of lines) {
      if (this.bytes + line.length > ROOM_BYTES[rankOf(line, urgent)]) {
        refused.push(line);
        continue;
      }
      const event = Buffer.from(line);
      this.events.push(event);
      this.bytes += event.length;
    }
    return refused;
  }

  takeAll(): string[] {
    this.bytes = 0;
    return this.events.splice(0).map(String);
  }

  read(maxBytes: number): Batch {
    const parts: Buffer[] = [];
    let bytes = 0;
    for (const event of this.events) {
      if (parts.length === MAX_EVENTS_PER_BATCH || (bytes > 0 && bytes + event.length > maxBytes)) break;
      parts.push(event);
      bytes += event.length;
    }
    const acknowledge = (): void => {
      this.events.splice(0, parts.length);
      this.bytes -= bytes;
    };
    return { parts, count: parts.length, damaged: [], isLast: parts.length === this.length, acknowledge };
  }
}
