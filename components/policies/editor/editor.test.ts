import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkDraft } from "./check-draft";
import { placeAfter } from "./cursor-place";
import { inStyleOf, plainText } from "./line-endings";
import { mergeDrafts } from "./merge-drafts";

const SEEDED = { seed: 1, numRuns: 500 };
const textOf = (...parts: string[]) => fc.string({ unit: fc.constantFrom(...parts), maxLength: 30 });

describe("line endings", () => {
  test("text that is not edited comes back byte for byte", () => {
    const stored = textOf("a", "\n", "\r\n", "\r", "\uFEFF");
    fc.assert(
      fc.property(stored, (text) => inStyleOf(text, plainText(text)) === text),
      SEEDED,
    );
  });

  test.each([
    ["\uFEFFa\r\nb\r\n", "a\nnew\nb\n", "\uFEFFa\r\nnew\r\nb\r\n"],
    ["a\r\nb\r\nc\nd\r\n", "new\na\nb\nc\nd\n", "new\r\na\r\nb\r\nc\nd\r\n"],
    ["a\nb\r\nc\n", "a\nB\nc\n", "a\nB\r\nc\n"],
    ["a\r\nb", "a\nb\nc", "a\r\nb\r\nc"],
    ["", "a\n", "a\n"],
  ])("%j edited to %j is saved as %j", (stored, edited, saved) => {
    expect(inStyleOf(stored, edited)).toBe(saved);
  });
});

describe("merging two drafts", () => {
  const merge = (base: string, mine: string, theirs: string) => mergeDrafts(base, mine, theirs, "version 2");

  test("a change on one side only, or the same on both, is taken whole", () => {
    const text = textOf("a", "b", "cd", "\n", "\n");
    const property = fc.property(text, text, (base, changed) => {
      const merged = [merge(base, changed, base), merge(base, base, changed), merge(base, changed, changed)];
      expect(merged).toEqual([changed, changed, changed]);
    });
    fc.assert(property, SEEDED);
  });

  test.each([
    ["one\ntwo\nthree\n", "ONE\ntwo\nthree\n", "one\ntwo\nTHREE\n", "ONE\ntwo\nTHREE\n"],
    ["one\ntwo\nthree\n", "two\nthree\n", "one\ntwo\nthree\nfour\n", "two\nthree\nfour\n"],
    ["one\ntwo", "ONE\ntwo", "one\nTWO", "ONE\nTWO"],
  ])("changes to different lines of %j are both kept", (base, mine, theirs, merged) => {
    expect(merge(base, mine, theirs)).toBe(merged);
  });

  test("changes to the same line are both shown, and cannot be saved", () => {
    const at = (level: string) => `version: 1\nquarantine_at: ${level}\n`;
    const merged = merge(at("high"), at("low"), at("critical"));
    expect(merged).toBe(
      "version: 1\n<<<<<<< your draft\nquarantine_at: low\n=======\nquarantine_at: critical\n>>>>>>> version 2\n",
    );
    expect(checkDraft(merged)).toMatchObject([{ severity: "error", line: 2 }]);
  });
});

test.each([
  ["", "", "key"],
  ["version: 1\nnetwork:\n  ", "network", "key"],
  ["network:\n  mode: open\n", "", "key"],
  ["network:\n# note: x\n\n  mode: ", "network.mode", "value"],
  ["network:\n  allowed_domains:\n    - a.test\n  ", "network", "key"],
  ["network:\n  allowed_domains:\n  - ", "network.allowed_domains", "value"],
  ['network:\n  allowed_addresses: ["[::1]:80", 127.0.0.1:1]\n  ', "network", "key"],
  ["severity_rules:\n  high: { paths: [/a, /b], ", "severity_rules.high", "key"],
  ["network: { mode: ", "network.mode", "value"],
  ["network: { allowed_ports: [80,\nextends: ", "extends", "value"],
])("after %j the cursor is in %j, at a %s", (text, path, expects) => {
  expect(placeAfter(text)).toMatchObject({ path: path ? path.split(".") : [], expects });
});

test("a comment gets no completion", () => {
  expect(placeAfter("network: # see ")).toBeUndefined();
});
