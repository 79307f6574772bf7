import { expect, test } from "vitest";
import { z } from "zod";
import { describeIssues } from "@/lib/console/base/errors";
import { explainRefusal, SESSION_ENDED, UNREACHABLE } from "./plain-words";

const schema = z.strictObject({
  note: z.string().min(1).max(5).optional(),
  severity: z.enum(["low", "high"]).optional(),
  analysis_id: z.string().optional(),
  email: z.email().optional(),
  limit: z.int().max(9).optional(),
});

test.for([
  [{ note: "" }, "The note must not be empty."],
  [
    { note: "too long", email: "a" },
    "The note can have at most 5 characters. The email address is not valid.",
  ],
  [{ severity: "grave" }, 'The severity must be one of "low", "high".'],
  [{ analysis_id: ["a", "b"] }, "The analysis is given more than once."],
  [{ limit: 10 }, "The limit can be at most 9."],
  [{ colour: "red" }, 'There is no filter called "colour".'],
])("%j is explained as %s", ([input, words]) => {
  expect(explainRefusal(422, describeIssues(schema.safeParse(input).error))).toBe(words);
});

test("an ended session, a proxy's page and a sentence each keep their own message", () => {
  const conflict = "Ann has already decided the task of a: confirmed.";
  expect([
    explainRefusal(401, "Sign in"),
    explainRefusal(502, undefined),
    explainRefusal(409, conflict),
  ]).toEqual([SESSION_ENDED, UNREACHABLE, conflict]);
});
