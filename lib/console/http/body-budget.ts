import { LIMITS } from "../base/limits";
import { perProcess } from "../base/per-process";

/** One request's part of the budget. */
export interface Share {
  readonly bytes: number;
  /** Waits for room. False when none came in time. */
  grow(bytes: number): Promise<boolean>;
  release(): void;
}

interface Waiter {
  holder: { bytes: number };
  bytes: number;
  admit(): void;
}

/**
 * Bounds the bytes that request bodies hold at once. One request at a time may overdraw, so that
 * half-read bodies cannot wait on each other for ever: the bound is the capacity plus one body.
 */
export class BodyBudget {
  heldBytes = 0;
  private overdrawn: Waiter["holder"] | undefined;
  private readonly waiters = new Set<Waiter>();

  constructor(
    private readonly capacity: number,
    private readonly patienceMs: number,
  ) {}

  open(): Share {
    const share = {
      bytes: 0,
      grow: (bytes: number) => this.wait(share, bytes),
      release: () => {
        this.heldBytes -= share.bytes;
        share.bytes = 0;
        if (this.overdrawn === share) this.overdrawn = undefined;
        for (const waiter of this.waiters) if (this.grant(waiter.holder, waiter.bytes)) waiter.admit();
      },
    };
    return share;
  }

  private grant(holder: Waiter["holder"], bytes: number): boolean {
    // The overdrawn request is apart from the capacity, so a huge body does not shut out ordinary ones.
    const fits = this.heldBytes - (this.overdrawn?.bytes ?? 0) + bytes <= this.capacity;
    if (!fits && (this.overdrawn ??= holder) !== holder) return false;
    holder.bytes += bytes;
    this.heldBytes += bytes;
    return true;
  }

  private async wait(holder: Waiter["holder"], bytes: number): Promise<boolean> {
    if (this.grant(holder, bytes)) return true;
    return new Promise((resolve) => {
      const settle = (admitted: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve(admitted);
      };
      const waiter = { holder, bytes, admit: () => settle(true) };
      const timer = setTimeout(settle, this.patienceMs, false);
      this.waiters.add(waiter);
    });
  }
}

export function bodyBudget(): BodyBudget {
  return perProcess("body budget", () => new BodyBudget(LIMITS.heldBodyBytes, LIMITS.waitForRoomMs));
}
