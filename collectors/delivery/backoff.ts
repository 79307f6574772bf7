import { setTimeout as sleep } from "node:timers/promises";
import { ConsoleError } from "./request";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 10_000;
/** Caps Retry-After, so that a bad value cannot stop a run's delivery for days. */
const LONGEST_RETRY_AFTER_MS = 300_000;

/** How long the console asked to be left alone. */
export function retryAfterMs(error: unknown): number {
  const asked = error instanceof ConsoleError ? error.detail.retryAfterMs : undefined;
  return Math.min(asked ?? 0, LONGEST_RETRY_AFTER_MS);
}

/** Doubles with each failure. The jitter keeps collectors from returning all at once. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (0.5 + Math.random() / 2);
}

/** Whether trying again within seconds could help. It cannot when the console is off, or the token or URL is wrong. */
export function mayPassSoon(error: unknown): boolean {
  if (!(error instanceof ConsoleError)) return false;
  const { status, code } = error.detail;
  if (status !== undefined) return status >= 500 || status === 408 || status === 429;
  return code === undefined || ["ECONNRESET", "EPIPE", "ETIMEDOUT"].includes(code);
}

/** Repeats a request that fails for a cause which may pass, and waits longer each time. */
export async function withRetries<T>(
  attempts: number,
  request: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (failures === attempts || !mayPassSoon(error)) throw error;
      await sleep(Math.max(backoffMs(failures), retryAfterMs(error)), undefined, { signal });
    }
  }
}
