import { expect, test } from "vitest";
import { inPrecedence } from "./assignment";

test("a label comes first, then an exact host, then the longer pattern", () => {
  const oldestFirst = [
    [null, "*"],
    [null, "ci-*"],
    [null, "ci-7*"],
    [null, "ci-7"],
    ["team=a", null],
  ];
  const assignments = oldestFirst.map(([label, host]) => ({ label, host, policy: "ci" }));
  expect(inPrecedence(assignments)).toEqual(assignments.toReversed());
});
