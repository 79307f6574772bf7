import type { Observation } from "@/lib/events/types";
import { uptimeMs } from "@/lib/node/system/clock";

const FIRST_REPEAT_MS = 500;
const LONGEST_HOLD_MS = 30_000;
/** Bounds memory. An attempt that comes back after its entry was dropped is simply sent as new. */
const MAX_ENTRIES = 8192;

interface Entry {
  event: Observation;
  repeats: number;
  /** Undefined once more than one process has repeated it. */
  pid: number | undefined;
  holdMs: number;
  dueAt: number;
}

let stampedAt = 0;
let stamp = "";

/** The time as an event gives it. Formatting costs more than judging a call, so it is done once a millisecond. */
export function timestamp(now = Date.now()): string {
  if (now !== stampedAt) stamp = new Date((stampedAt = now)).toISOString();
  return stamp;
}

/** Sends an attempt's first occurrence at once, and its repeats as counts at growing intervals. */
export class Deduplicator {
  private readonly entries = new Map<string, Entry>();
  private readonly waiting = new Set<Entry>();

  constructor(private readonly emit: (event: Observation) => void) {}

  /** Adds to the count of an attempt that has been seen before. False if the key is new. */
  repeat(key: string, pid: number | undefined, times = 1): boolean {
    const entry = this.entries.get(key);
    if (!entry) return false;
    if (entry.repeats === 0) this.wait(entry, pid);
    else if (entry.pid !== pid) entry.pid = undefined;
    entry.repeats += times;
    return true;
  }

  /** A `quiet` attempt is held back with its repeats, so that they make one event. */
  first(key: string, event: Observation, quiet: boolean): void {
    if (this.entries.size >= MAX_ENTRIES) {
      this.flush(Infinity);
      this.entries.clear();
    }
    const holdMs = quiet ? LONGEST_HOLD_MS : FIRST_REPEAT_MS;
    const entry: Entry = { event, repeats: quiet ? 1 : 0, pid: event.pid, holdMs, dueAt: 0 };
    this.entries.set(key, entry);
    if (quiet) this.wait(entry, event.pid);
    else this.emit(event);
  }

  /** Sends the counts that are due by this time. */
  flush(now = uptimeMs()): void {
    for (const entry of this.waiting) {
      if (entry.dueAt > now) continue;
      this.emit({ ...entry.event, ts: timestamp(), count: entry.repeats, pid: entry.pid });
      entry.repeats = 0;
      entry.holdMs = Math.min(entry.holdMs * 4, LONGEST_HOLD_MS);
      this.waiting.delete(entry);
    }
  }

  private wait(entry: Entry, pid: number | undefined): void {
    entry.pid = pid;
    entry.dueAt = uptimeMs() + entry.holdMs;
    this.waiting.add(entry);
  }
}
