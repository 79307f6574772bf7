import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Claims } from "./claims";

const TCP = { protocol: "tcp", service: "proxy", sourcePort: 40_000, pid: 7, program: "/bin/job" } as const;
const UDP = { ...TCP, protocol: "udp", service: "resolver" } as const;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function take(claims, key) {
  const taken = claims.take(key);
  await vi.advanceTimersByTimeAsync(2100);
  return taken;
}

test("a TCP claim serves one connection to one service, whichever comes first", async () => {
  const claims = new Claims();
  const early = claims.take(TCP);
  claims.add(TCP);
  expect([await early, await take(claims, TCP)]).toEqual([TCP, undefined]);
  claims.add(TCP);
  expect(await take(claims, { ...TCP, service: "resolver" })).toBeUndefined();
  expect([await take(claims, TCP), await take(claims, TCP)]).toEqual([TCP, undefined]);
});

test("a UDP claim lasts while it is used", async () => {
  const claims = new Claims();
  claims.add(UDP);
  for (const [idleMs, expected] of [
    [3_000_000, UDP],
    [3_000_000, UDP],
    [4_000_000, undefined],
  ] as const) {
    vi.advanceTimersByTime(idleMs);
    expect(await take(claims, UDP)).toEqual(expected);
  }
});
