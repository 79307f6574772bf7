import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Masking } from "./masking";

const VALUE = "abab/abab+cd";
const masking = new Masking([VALUE]);

test("a body is masked alike however it is cut into pieces", async () => {
  const body = fc.array(fc.constantFrom(VALUE, "ab", "abab/", "\n", "x")).map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(body, fc.integer({ min: 1, max: 20 }), async (whole, size) => {
      const pieces = (whole.match(new RegExp(`[^]{1,${size}}`, "g")) ?? []).map((piece) =>
        Buffer.from(piece),
      );
      expect(await text(Readable.from(pieces).pipe(masking.inBody()))).toBe(
        whole.replaceAll(VALUE, "*".repeat(VALUE.length)),
      );
    }),
  );
});

test.each(["", "a", "a:", "ab:"])("base64 is masked after %j", (before) => {
  expect(masking.inText(btoa(`${before}${VALUE}!`))).toMatch(/\*{15}/);
});
