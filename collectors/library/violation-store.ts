import type { AuditEvent, EventKind } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { warn } from "./warn";

/** A denied attempt of medium severity or worse. In a dry run, `blocked` is mostly false. */
export interface Violation extends AuditEvent {
  run_id: string;
}

/** The latest violations of one run, or of all the runs that are given it. */
export class ViolationStore {
  readonly capacity: number;
  private ring: Violation[] = [];
  /** Once the ring is full: the place of the oldest. */
  private oldest = 0;
  private evicted = 0;
  private readonly subscriptions = new Set<{ listener(violation: Violation): unknown; hasFailed: boolean }>();

  /** With a capacity of 0 it keeps none, and still tells its subscribers. */
  constructor(capacity = 100) {
    if (!Number.isSafeInteger(capacity) || capacity < 0) {
      throw new TypeError(`A store's capacity is a whole number from 0, not ${String(capacity)}.`);
    }
    this.capacity = capacity;
  }

  /** How many it has let go for want of room. Draining does not reset it. */
  get dropped(): number {
    return this.evicted;
  }

  add(violation: Violation): void {
    if (this.ring.length < this.capacity) this.ring.push(violation);
    else this.evict(violation);
    for (const subscription of [...this.subscriptions]) {
      new Promise((resolve) => resolve(subscription.listener(violation))).catch((error: unknown) => {
        if (!subscription.hasFailed) warn(`A subscriber to violations failed: ${messageOf(error)}`);
        subscription.hasFailed = true;
      });
    }
  }

  /** What it holds, oldest first. */
  snapshot(): Violation[] {
    return [...this.ring.slice(this.oldest), ...this.ring.slice(0, this.oldest)];
  }

  /** The same, and it then holds none. */
  drain(): Violation[] {
    const held = this.snapshot();
    this.ring = [];
    this.oldest = 0;
    return held;
  }

  /** The attempts that it holds, as sums of `count`. */
  countByKind(): Partial<Record<EventKind, number>> {
    const counts: Partial<Record<EventKind, number>> = {};
    for (const { kind, count } of this.ring) counts[kind] = (counts[kind] ?? 0) + count;
    return counts;
  }

  /** Calls the listener with each new violation, and does not wait for it. Gives a function that unsubscribes. */
  subscribe(listener: (violation: Violation) => unknown): () => void {
    if (typeof listener !== "function") throw new TypeError("subscribe takes a function.");
    const subscription = { listener, hasFailed: false };
    this.subscriptions.add(subscription);
    return () => void this.subscriptions.delete(subscription);
  }

  private evict(successor: Violation): void {
    this.evicted++;
    if (this.capacity === 0) return;
    this.ring[this.oldest] = successor;
    this.oldest = (this.oldest + 1) % this.capacity;
  }
}
