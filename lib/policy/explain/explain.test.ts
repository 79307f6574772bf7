import { describe, expect, test } from "vitest";
import { plainContext } from "../context";
import { explain, parseQuestion, QuestionError } from "./explain";

const CONTEXT = { ...plainContext("/home/u", "/home/u/job"), hidden: ["/home/u/.config/sandbox-audit"] };

const POLICY = `version: 1
extends: ci
fs_reads:
  blocked_prefixes: &private
    -
    - ~/finance/
    - /data/private
fs_writes:
  allowed_prefixes: [/data/out,
    /data/cache]
network:
  allowed_domains: "*.Files.test"
  blocked_domains: [bad.files.test]
  allowed_addresses: ["10.0.4.0/24:5432"]
  allowed_unix_sockets: [~/db.sock]
processes: { blocked_programs: [nc] }
severity_rules:
  critical: { paths: *private }
  high:
    <<: { domains: [bad.files.test] }
`;

const ask = (text, action?, yaml = POLICY) => explain(yaml, parseQuestion(text, action), CONTEXT);
const where = (cited) => cited && (cited.origin.line ?? cited.origin.preset ?? cited.origin.in);

describe.for([
  ["plain", POLICY],
  ["with a BOM and CRLF", `\uFEFF${POLICY.replaceAll("\n", "\r\n")}`],
])("a policy %s", ([, yaml]) => {
  test.for([
    ["~/finance/q1.csv", "read", "critical", "fs_reads.blocked_prefixes", 6, 6],
    ["/data/out/../private/a", "write", "critical", "fs_reads.blocked_prefixes", 7, 7],
    ["/data/cache/a", "write", "info", "fs_writes.allowed_prefixes", 10, undefined],
    ["/data/other", "write", "medium", "fs_writes.allowed_prefixes", "nowhere", undefined],
    ["out.csv", "write", "info", "scratch", "built-in", undefined],
    ["~/.ssh/id_rsa", "read", "critical", "fs_reads.blocked_prefixes", "default", "default"],
    ["~/.ssh", "list", "low", "fs_reads.blocked_prefixes", "default", undefined],
    ["./.vscode/tasks.json", "write", "medium", "fs_writes.protected_paths", "ci", undefined],
    ["~/.config/sandbox-audit/a", "read", "critical", "collector.secrets", "built-in", undefined],
    ["nc", "exec", "medium", "processes.blocked_programs", 16, undefined],
    ["https://a.files.test/x?y", undefined, "info", "network.allowed_domains", 12, undefined],
    ["a.files.test:8443", undefined, "medium", "network.allowed_ports", "nowhere", undefined],
    ["x.BAD.files.test", undefined, "high", "network.blocked_domains", 13, 20],
    ["pypi.org/simple", undefined, "info", "network.allowed_domains", "ci", undefined],
    ["postgres://u:p@10.0.4.9/db", undefined, "info", "network.allowed_addresses", 14, undefined],
    ["[::1]:5432", undefined, "medium", "network.allowed_addresses", "nowhere", undefined],
    ["unix:~/db.sock", undefined, "info", "network.allowed_unix_sockets", 15, undefined],
    ["@bus", undefined, "medium", "network.allowed_unix_sockets", "nowhere", undefined],
  ])("%s %s is %s by %s", ([text, action, ...expected]) => {
    const answers = ask(text, action, yaml);
    expect(answers.map((it) => [it.severity, it.rule, where(it), where(it.rating)])).toEqual([expected]);
  });
});

test("a path with no action is answered for reading and for writing", () => {
  expect(ask("/etc/hosts")).toMatchObject([
    {
      allowed: true,
      quarantines: false,
      sentence:
        "Reading /etc/hosts is allowed by system in fs_reads.allowed_groups (the default preset), as the system's programs, libraries and common settings.",
    },
    {
      allowed: false,
      quarantines: true,
      sentence:
        "Writing /etc/hosts is denied by /etc in fs_writes.blocked_prefixes (the default preset). It is rated high by /etc in severity_rules.high.paths (the default preset), and would stop the job and quarantine its analysis.",
    },
  ]);
});

test("an exception is named as what beats a block", () => {
  const exception = { id: "e1", kind: "read", target: "~/finance/q1.csv", expires_at: null } as const;
  expect(explain(POLICY, parseQuestion("~/finance/q1.csv"), CONTEXT, [exception])).toMatchObject([
    {
      allowed: true,
      entry: "e1",
      sentence: expect.stringContaining("approved exception for ~/finance/q1.csv"),
    },
    { allowed: false, origin: { line: 6 } },
  ]);
});

test("a mode is cited on its line", () => {
  expect(ask("a.test", undefined, "version: 1\nnetwork:\n  mode: Closed")).toMatchObject([
    { rule: "network.mode", entry: "closed", origin: { line: 3, column: 9 } },
  ]);
});

test("a sentence cannot move the cursor", () => {
  expect(ask("/a\u001b[2Jb", "read")[0].sentence).toContain("/a\\x1b[2Jb");
});

test.for([
  ["out/a.csv", { about: "path", path: "./out/a.csv" }],
  ["file:///a%20b", { about: "path", path: "/a b" }],
  [
    "http://BÜCHER.test.",
    { about: "host", host: "xn--bcher-kva.test", port: 80, request: { methods: ["GET"], path: "/" } },
  ],
  ["git+ssh://git@code.test/a.git", { about: "host", host: "code.test", port: 22 }],
  ["0x7f.1:80", { about: "address", address: "127.0.0.1", port: 80 }],
  ["localhost:5432", { about: "address", address: "127.0.0.1", port: 5432 }],
  ["fd00::1", { about: "address", address: "fd00::1", port: 443 }],
  ["unix:///run/a.sock", { about: "socket", path: "/run/a.sock" }],
])("%s is understood", ([text, question]) => {
  expect(parseQuestion(text)).toEqual(question);
});

test.for([
  [" ", undefined, "Give a path"],
  ["a.test:70000", undefined, "port from 1 to 65535"],
  ["gopher://a.test", undefined, "needs a port"],
  ["10.0.0.0/8", undefined, "is a range"],
  ["*.a.test", undefined, "not a path or a host"],
  ["~ann/notes", undefined, "another user's home"],
  ["https://a.test", "write", "is not a file"],
])("%j is refused", ([text, action, cause]) => {
  expect(() => parseQuestion(text, action)).toThrow(QuestionError);
  expect(() => parseQuestion(text, action)).toThrow(cause);
});
