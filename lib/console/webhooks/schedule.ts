const [MINUTE, HOUR] = [60, 3600];

/** The wait after each failure. They add up to about three days, which outlasts a weekend. */
const RETRY_SECONDS = [
  5,
  30,
  2 * MINUTE,
  10 * MINUTE,
  30 * MINUTE,
  ...[1, 3, 6, 12, 24, 24].map((n) => n * HOUR),
];
const JITTER = 0.2;

/** A wild header must not silence a webhook for days. */
const LONGEST_PAUSE_SECONDS = HOUR;
const DEFAULT_PAUSE_SECONDS = 5;
const OVERLOADED = [429, 502, 503, 504];

/** Undefined once it is time to give up. */
export function retrySeconds(failures: number): number | undefined {
  const seconds = RETRY_SECONDS[failures - 1];
  return seconds && seconds * (1 + JITTER * Math.random());
}

/** How long a receiver that answered with a failure is sent nothing at all. */
export function pauseSeconds(status: number, retryAfter = "", now = Date.now()): number {
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - now) / 1000;
  if (asked > 0) return Math.min(asked, LONGEST_PAUSE_SECONDS);
  return OVERLOADED.includes(status) ? DEFAULT_PAUSE_SECONDS : 0;
}
