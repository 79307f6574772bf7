import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeBytes, encodeBytes, spellRawBytes } from "./byte-strings";

test("any bytes survive decoding and encoding", () => {
  const roundTrip = fc.property(fc.uint8Array(), fc.string({ unit: "grapheme" }), (raw, text) => {
    const bytes = Buffer.concat([raw, Buffer.from(text), raw]);
    expect(encodeBytes(decodeBytes(bytes))).toEqual(bytes);
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 2000 });
});

test("only bytes that are not UTF-8 are spelt out", () => {
  expect(spellRawBytes(decodeBytes(Buffer.concat([Buffer.from("é💀\ufffd"), Buffer.of(0xe9)])))).toBe(
    "é💀\ufffd\\xe9",
  );
});
