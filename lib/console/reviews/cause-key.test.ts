import { expect, test } from "vitest";
import { causeKeyOf } from "./cause-key";

const keyOf = (path_or_addr, home, scratch, fields = {}) =>
  causeKeyOf(
    { kind: "fs_read", rule: "fs_reads.blocked_prefixes", path_or_addr, ...fields },
    { home, scratch },
  );

test("one file in different homes or scratch folders is one cause", () => {
  expect(keyOf("/home/a/.ssh/id", "/home/a", "/home/a/job")).toBe(keyOf("/u/b/.ssh/id", "/u/b/", null));
  expect(keyOf("/home/a/job/.git/hooks", "/home/a", "/home/a/job")).toBe(keyOf("/s/.git/hooks", "/u", "/s"));
  expect(keyOf("/ci/home/.ssh/id", "/ci/home", "/ci")).toBe(keyOf("/u/.ssh/id", "/u", null));
});

test("another kind, rule, target or folder is another cause", () => {
  const keys = [
    keyOf("/u/.bashrc", "/u", "/s"),
    keyOf("/s/.bashrc", "/u", "/s"),
    keyOf("~/.bashrc", "/u", "/s"),
    keyOf("/u2/.bashrc", "/u", "/s"),
    keyOf("/u/.bashrc", "/u", "/s", { kind: "fs_write" }),
    keyOf("/u/.bashrc", "/u", "/s", { rule: null }),
  ];
  expect(new Set(keys).size).toBe(keys.length);
});
