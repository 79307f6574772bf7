import fc from "fast-check";
import { expect, test } from "vitest";
import { visible } from "./visible";

test.each([
  ["a\nb\r\tc", "a\\nb\\r\\tc"],
  ["\x1b[2J\x07", "\\x1b[2J\\x07"],
  ["\0\x7f\x9b", "\\x00\\x7f\\x9b"],
  ["report\u202efdp.exe", "report\\u202efdp.exe"],
  ["a\u200bb\u2066\ufeff\u2028", "a\\u200bb\\u2066\\ufeff\\u2028"],
  ["\u3164\u00ad", "\\u3164\\xad"],
  ["\u{e0041}", "\\u{e0041}"],
  ["\ud83d.\udc80", "\\ud83d.\\udc80"],
])("escapes %j", (text, shown) => {
  expect(visible(text)).toBe(shown);
});

test.each(["/home/zoë/données 1.csv", "日本語", "שלום", "😀", "C:\\new", "<b>&"])("keeps %s", (text) => {
  expect(visible(text)).toBe(text);
});

test("any text comes out well formed, free of controls, and stable", () => {
  const unit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const shown = visible(text);
      expect(shown).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}]/u);
      expect(visible(shown)).toBe(shown);
    }),
  );
});
