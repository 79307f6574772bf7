import fc from "fast-check";
import { expect, test } from "vitest";
import { describeEvent, describeEventParts, withTilde } from "./describe";
import { EVENT_KINDS } from "./types";

const BLOCKED = { allowed: false, blocked: true };
const ALLOWED = { allowed: true, blocked: false };
const FLAGGED = { allowed: false, blocked: false };
const cat = { program: "/usr/bin/cat" };

// prettier-ignore
test.each([
  ["fs_read", "/home/u/.ssh/id_ed25519", BLOCKED, cat, "`cat` tried to read `~/.ssh/id_ed25519`. Blocked."],
  ["fs_read", "/home/u/.ssh", FLAGGED, { op: "list" }, "The job tried to list `~/.ssh`. Against policy, but not blocked."],
  ["fs_read", "/usr", { ...ALLOWED, count: 1200 }, { ...cat, folded: true }, "`cat` tried to read files under `/usr` 1,200 times. Allowed."],
  ["fs_write", "/etc/x", BLOCKED, { ...cat, op: "remove" }, "`cat` tried to remove `/etc/x`. Blocked."],
  ["fs_write", "/etc/x", BLOCKED, { op: "constructor" }, "The job tried to write to `/etc/x`. Blocked."],
  ["net_connect", "bad.test:443", BLOCKED, cat, "`cat` tried to connect to `bad.test:443`. Blocked."],
  ["process_spawn", "/bin/sh", ALLOWED, {}, "`sh` started a child process."],
  ["process_exit", "/bin/sh", ALLOWED, { exit_code: 0 }, "`sh` exited with status 0."],
  ["process_exit", "/bin/sh", ALLOWED, { signal: "SIGKILL" }, "`sh` was ended by SIGKILL."],
  ["process_exit", "/bin/sleep", ALLOWED, { signal: "SIGKILL", left_running: true }, "`sleep` was still running when the job finished, and was ended."],
  ["process_fanout", "/bin/sh", BLOCKED, { children: 31, limit: 30 }, "`sh` had 31 children at once, over the limit of 30. Blocked."],
  ["process_depth", "/bin/sh", FLAGGED, { depth: 5, limit: 4 }, "`sh` was nested 5 levels deep, over the limit of 4. Against policy, but not blocked."],
  ["syscall", "mount", BLOCKED, cat, "`cat` tried to make the system call `mount`. Blocked."],
  ["degradation", "landlock", ALLOWED, { message: "Landlock is missing" }, "Landlock is missing."],
  ["finding", "stdout", ALLOWED, { message: "A private key", excerpt: "key: [redacted]\x1b", line: 3 }, "A private key. In `stdout`, line 3: `key: [redacted]\\x1b`"],
  ["finding", "shell", BLOCKED, { message: "Runs a shell.", excerpt: "system(x)", file: "/home/u/a.ipynb", cell: 2, line: 1 }, "Runs a shell. In `~/a.ipynb`, cell 2, line 1: `system(x)`"],
  ["resource_limit", "timeout", BLOCKED, null, "The job reached a limit: `timeout`."],
])("%s of %s", (kind, path_or_addr, verdict, raw_detail, sentence) => {
  expect(describeEvent({ kind, path_or_addr, ...verdict, raw_detail }, "/home/u")).toBe(sentence);
});

test.each([
  ["/home/u", "/home/u/", "~"],
  ["/home/user/a", "/home/u", "/home/user/a"],
  ["/etc/hosts", "/", "/etc/hosts"],
])("%s under the home %s is %s", (path, home, shown) => {
  expect(withTilde(path, home)).toBe(shown);
});

test("backticks in a path stay inside its part", () => {
  const parts = describeEventParts({ kind: "fs_read", path_or_addr: "/a`. Allowed.\n`", ...BLOCKED });
  expect(parts.filter((part) => part.type === "code")).toEqual([
    { type: "code", value: "/a`. Allowed.\\n`" },
  ]);
});

test("every kind gives a safe sentence, whatever the detail holds", () => {
  const hostile = fc.oneof(fc.anything(), fc.constant("\x1b[2J\u202e\n"));
  const keys = fc.constantFrom(
    "program",
    "op",
    "message",
    "signal",
    "exit_code",
    "children",
    "depth",
    "limit",
  );
  const event = fc.record({
    kind: fc.constantFrom(...EVENT_KINDS),
    path_or_addr: fc.string({ unit: "binary" }),
    allowed: fc.boolean(),
    blocked: fc.boolean(),
    raw_detail: fc.oneof(fc.anything(), fc.dictionary(keys, hostile)),
  });
  fc.assert(
    fc.property(event, (sample) => {
      expect(describeEvent(sample)).toMatch(/^[^\p{Cc}\p{Cf}]*[.!?]$/u);
    }),
    { numRuns: 1000 },
  );
});
