import { expect, test } from "vitest";
import { EVENTS_PATH, eventsPath, returnPath } from "./paths";

test("a query is encoded, and empty values are left out", () => {
  expect(eventsPath({ analysis_id: "a&b=c", kind: "", q: undefined })).toBe(
    `${EVENTS_PATH}?analysis_id=a%26b%3Dc`,
  );
});

test("signing in returns to a page of the console, with its filters", () => {
  expect(returnPath("/senate/reviews?status=closed")).toBe("/senate/reviews?status=closed");
});

test.each([
  "https://evil.test/senate/reviews",
  "//evil.test/senate/reviews",
  "/\\evil.test/senate/reviews",
  "/\t/evil.test/senate/reviews",
  "/senate/..//evil.test",
  "javascript:alert(1)",
  "http://",
  undefined,
])("signing in never leads to %j", (asked) => expect(returnPath(asked)).toBe(EVENTS_PATH));
