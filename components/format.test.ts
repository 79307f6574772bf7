import { expect, test } from "vitest";
import { formatBytes, formatCommand, formatDuration, shortenMiddle } from "./format";

test.each([
  [0, "0 B"],
  [1023, "1023 B"],
  [1536, "1.5 KiB"],
  [2 ** 31, "2 GiB"],
  [2 ** 50, "1024 TiB"],
])("%d bytes", (bytes, shown) => expect(formatBytes(bytes)).toBe(shown));

test.each([
  [-5, "0 ms"],
  [999.7, "1 s"],
  [1234, "1.2 s"],
  [59_990, "1 min 0 s"],
  [3_725_000, "1 h 2 min"],
])("%d ms", (milliseconds, shown) => expect(formatDuration(milliseconds)).toBe(shown));

test("a command keeps the boundaries of its arguments", () => {
  expect(formatCommand(["sh", "-c", "echo it's", ""])).toBe(`sh -c 'echo it'\\''s' ''`);
});

test("shortening keeps both ends and whole characters", () => {
  expect(shortenMiddle("/a/b", 11)).toBe("/a/b");
  expect(shortenMiddle("/usr/share/doc/readme", 11)).toBe("/usr…readme");
  expect(shortenMiddle("😀".repeat(20), 6)).toBe("😀😀…😀😀😀");
});
