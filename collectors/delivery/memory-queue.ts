import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";
import type { Batch } from "./segments";

const MIB = 2 ** 20;

/** The less an event matters, the sooner it is turned away, which keeps room for the ones that do. */
function roomFor(line: string): number {
  if (isRoutine(line)) return 4 * MIB;
  return /"severity":"(?:high|critical)"/.test(line) ? 12 * MIB : 8 * MIB;
}

/** A job cannot forge this: inside a JSON string the quotes would be escaped. */
export function isRoutine(line: string): boolean {
  return line.includes('"severity":"info"');
}

/** A small, bounded queue of events, for those that cannot wait their turn on disk or cannot get there. */
export class MemoryQueue {
  private readonly events: Buffer[] = [];
  private bytes = 0;

  get length(): number {
    return this.events.length;
  }

  /** Drops what it has no room for. */
  add(lines: string[]): void {
    for (const line of lines) {
      if (this.bytes + line.length > roomFor(line)) continue;
      const event = Buffer.from(line);
      this.events.push(event);
      this.bytes += event.length;
    }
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
