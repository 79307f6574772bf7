import fc from "fast-check";
import { expect, test } from "vitest";
import { BodyBudget } from "../http/body-budget";
import { measureJson } from "../http/json-shape";
import { RateLimiter } from "../http/rate-limit";
import { LIMITS } from "./limits";

test("200 collectors on one token, each posting five batches a second in step, never wait", () => {
  const limiter = new RateLimiter();
  let waited = 0;
  for (let now = 0; now < 60_000; now += 200) {
    for (let n = 0; n < 200; n++) waited += limiter.take("token", LIMITS.tokenRequestsPerSecond, now);
  }
  expect(waited).toBe(0);
});

test("a caller gets its burst, then its rate, and costs others nothing", () => {
  const limiter = new RateLimiter();
  const admitted = (caller, now) =>
    Array.from({ length: 99 }, () => limiter.take(caller, 3, now)).filter((wait) => !wait).length;
  expect([admitted("a", 0), admitted("a", 1000), admitted("b", 1000), admitted("a", 99_000)]).toEqual([
    15, 3, 15, 15,
  ]);
});

test("bodies wait for room, one may overdraw, and a wait has an end", async () => {
  const budget = new BodyBudget(10, 20);
  const [first, huge, small, waiting, unlucky] = Array.from({ length: 5 }, () => budget.open());
  expect([await first.grow(8), await huge.grow(50), await huge.grow(50), await small.grow(2)]).toEqual([
    true,
    true,
    true,
    true,
  ]);
  const waits = Promise.all([waiting.grow(8), unlucky.grow(8)]);
  expect(budget.heldBytes).toBe(110);
  first.release();
  expect(await waits).toEqual([true, false]);
  for (const share of [huge, small, waiting, unlucky]) share.release();
  expect(budget.heldBytes).toBe(0);
});

test("nesting is measured as a parser would, whatever the strings hold", () => {
  const depthOf = (value) =>
    value && typeof value === "object" ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const text = fc.string({ unit: fc.constantFrom(...'"\\[]{},é') });
  fc.assert(
    fc.property(fc.tuple(text, fc.jsonValue(), text), (value) => {
      expect(measureJson(Buffer.from(JSON.stringify(value))).nesting).toBe(depthOf(value));
    }),
  );
  expect(measureJson(Buffer.from('{"a,":[1,2,"]"]}'))).toEqual({ nesting: 2, values: 5 });
});
