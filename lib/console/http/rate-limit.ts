import { AppError } from "../base/errors";
import { LIMITS } from "../base/limits";
import { perProcess } from "../base/per-process";
import type { Actor } from "../base/roles";

const MAX_CALLERS = 50_000;
const PERSON_SHARE = 0.1;

/** A token bucket for each caller, kept as the time at which it will be full again. */
export class RateLimiter {
  private readonly fullAt = new Map<string, number>();

  /** Counts a request and gives 0, or gives the seconds to wait. */
  take(caller: string, perSecond: number, now = performance.now()): number {
    const fullAt = Math.max(now, this.fullAt.get(caller) ?? now) + 1000 / perSecond;
    const excessMs = fullAt - now - LIMITS.burstSeconds * 1000;
    if (excessMs > 0.001) return Math.ceil(excessMs / 1000);
    // Forgetting costs only one more burst each, and a flood of addresses cannot fill the memory.
    if (this.fullAt.size >= MAX_CALLERS) this.fullAt.clear();
    this.fullAt.set(caller, fullAt);
    return 0;
  }
}

/** Throws `rate_limited`. `caller` is whoever signed in, or else a client's address. A `tokenRate` of 0 is no limit. */
export function limitRate(caller: Actor | string, tokenRate: number): void {
  if (tokenRate === 0) return;
  const [kind, id] = typeof caller === "string" ? ["address", caller] : [caller.kind, caller.id];
  const perSecond = kind === "token" ? tokenRate : Math.ceil(tokenRate * PERSON_SHARE);
  const wait = perProcess("rate limiter", () => new RateLimiter()).take(`${kind} ${id}`, perSecond);
  if (wait > 0) {
    throw new AppError(
      "rate_limited",
      `This ${kind} is over its limit of ${perSecond} requests a second.`,
      wait,
    );
  }
}
