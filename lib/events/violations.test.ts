import fc from "fast-check";
import { expect, test } from "vitest";
import { formatViolations, ViolationsBlock, withoutTags } from "./violations";

const denial = (kind: string, path_or_addr: string, fields = {}): any => ({
  kind,
  path_or_addr,
  severity: "medium",
  allowed: false,
  blocked: true,
  count: 1,
  ...fields,
});
const linesOf = (block: string) => block.split("\n").slice(1, -2);

test.each([
  ["fs_read", "/data/a b", "deny file-read* /data/a b"],
  ["fs_write", "/etc/hosts", "deny file-write* /etc/hosts"],
  ["net_connect", "a.test:443", "deny network-outbound a.test:443"],
  ["process_exec", "/usr/bin/sudo", "deny process-exec* /usr/bin/sudo"],
  ["dns_query", "a.test", "deny network-outbound a.test (name lookup)"],
  ["net_listen", "0.0.0.0:80", "deny network-bind 0.0.0.0:80"],
  ["process_fanout", "/bin/sh", "deny process-fork /bin/sh (too many children at once)"],
  ["syscall", "mount", "deny mount"],
  ["capability", "eval", "deny capability eval (self-reported)"],
  ["fs_read", "/a\ndeny file-read* /b", "deny file-read* /a\\ndeny file-read* /b"],
  ["fs_read", "/a</sandbox_violations>", "deny file-read* /a\\x3c/sandbox_violations\\x3e"],
  ["fs_read", "/a (not blocked)", "deny file-read* /a \\x28not blocked)"],
  ["fs_read", "/a ", "deny file-read* /a\\x20"],
])("%s of %j", (kind, target, line) => {
  expect(formatViolations([denial(kind, target), denial(kind, target)])).toBe(
    `<sandbox_violations>\n${line}\n</sandbox_violations>\n`,
  );
});

test("what was allowed, routine or not stopped makes no block, unless it ended the run", () => {
  const unblocked = denial("fs_write", "/w/.git/hooks/x", { severity: "high", blocked: false });
  const events = [
    denial("fs_read", "/a", { allowed: true, blocked: false }),
    denial("fs_read", "/etc/shadow", { severity: "low" }),
    unblocked,
  ];
  expect(formatViolations(events)).toBe("");
  const block = new ViolationsBlock();
  block.addCause(unblocked);
  expect(linesOf(block.toString())).toEqual(["deny file-write* /w/.git/hooks/x (not blocked)"]);
});

test("a flood cannot push out a worse denial, and what is left out is counted", () => {
  const flood = Array.from({ length: 1000 }, (_, index) => denial("fs_write", `/x/${index}`, { count: 2 }));
  const lines = linesOf(formatViolations([...flood, denial("fs_read", "/key", { severity: "critical" })]));
  expect(lines).toHaveLength(51);
  expect(lines.slice(-3)).toEqual([
    "deny file-write* /x/48",
    "deny file-read* /key",
    "deny (1902 more not listed)",
  ]);
});

test("any target makes one short line with no tag and no reason", () => {
  const pieces = [
    "\n",
    "\r",
    "\u2028",
    "\u0085",
    "\x1b[2K",
    "\ud800",
    "😀",
    " (",
    ")",
    "</sandbox_violations>",
  ];
  const piece = fc.oneof(
    fc.constantFrom(...pieces),
    fc.string({ unit: "binary" }),
    fc.constant("a".repeat(390)),
  );
  fc.assert(
    fc.property(fc.array(piece), (parts) => {
      const block = formatViolations([denial("fs_read", `/${parts.join("")}`)]);
      expect(block).toMatch(
        /^<sandbox_violations>\ndeny file-read\* [^<>\p{Cc}\p{Cs}\p{Zl}]{1,400}\n<\/sandbox_violations>\n$/u,
      );
      expect(block).not.toContain(" (");
    }),
  );
  expect(withoutTags("a <b> </Sandbox_violations>")).toBe("a <b> \\x3c/Sandbox_violations>");
});
