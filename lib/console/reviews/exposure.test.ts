import { expect, test } from "vitest";
import { exposureOf } from "./exposure";

const WHOLE = {
  mode: "enforce",
  isolation: "bwrap",
  finishedAt: new Date(),
  outcome: "stopped",
  lastSeq: 9,
  eventCount: 9,
};
const findings = (run = {}, found = {}): any => ({
  run: { ...WHOLE, ...run },
  contacts: [],
  unblocked: 0,
  degraded: false,
  ...found,
});

test("only a whole record with no way out says that nothing got out", () => {
  expect(exposureOf([findings()])).toEqual({ answer: "none", contacts: [], unblocked: 0, gaps: [] });
  expect(exposureOf([findings(), findings({}, { unblocked: 2 })]).answer).toBe("possible");
});

test.each([
  ["unfinished", { finishedAt: null, lastSeq: null }, {}],
  ["events_missing", { eventCount: 8 }, {}],
  ["length_unknown", { lastSeq: null }, {}],
  ["collector_failed", { outcome: "failed" }, {}],
  ["degraded", {}, { degraded: true }],
  ["dry_run", { mode: "dry-run" }, {}],
  ["not_isolated", { isolation: "off" }, {}],
  ["not_isolated", { isolation: null }, {}],
])("one run that is %s leaves the question open", (gap, run, found) => {
  expect(exposureOf([findings(), findings(run, found)])).toMatchObject({ answer: "unknown", gaps: [gap] });
});

test("contacts add up over the runs, with the most bytes sent first", () => {
  const contact = (target, bytesSent) => ({
    ...{ kind: "net_connect", target, bytesSent },
    ...{ attempts: 1, metered: 1, failed: 0, bytesReceived: 1 },
  });
  const { answer, contacts } = exposureOf([
    findings({}, { contacts: [contact("a.test:443", 30), contact("b.test:443", 20)] }),
    findings({}, { contacts: [contact("b.test:443", 20)] }),
  ]);
  expect(answer).toBe("possible");
  expect(contacts).toMatchObject([
    { target: "b.test:443", attempts: 2, bytesSent: 40 },
    { target: "a.test:443", attempts: 1, bytesSent: 30 },
  ]);
});
