import { expect, test } from "vitest";
import { plainContext } from "../context";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const CONTEXT = {
  ...plainContext("/home/u", "/home/u/code/job"),
  privateFolder: "/tmp/.audit-tmp-1000/a1B2c3",
  jobHome: "/home/u/.local/state/sandbox-audit/homes/job-1/home",
  hidden: ["/home/u/.local/state/sandbox-audit/homes"],
  privateTemporary: { folders: ["/tmp"], shared: ["/tmp/inputs"] },
  withheld: ["/usr/src"],
  granted: { read: ["/data/a*"], write: ["/home/u/.tool.json"] },
  writableFiles: ["/home/u/.tool.json"],
};

function rating(attempt, yaml = "") {
  const { allowed, severity } = new Evaluator(
    resolvePolicy(parsePolicy(`version: 1\n${yaml}`)),
    CONTEXT,
  ).judge(attempt);
  return allowed ? "allowed" : severity;
}

const read = (path, more = {}) => ({ kind: "fs_read", op: "read", path, exists: true, ...more });
const create = (path, more = {}) => ({ kind: "fs_write", op: "create", path, exists: false, ...more });

test.for([
  [read("/usr/lib/libc.so"), "allowed"],
  [read("/etc/python3.11/sitecustomize.py"), "allowed"],
  [read("/etc/myapp/database.yml"), "medium"],
  [read("/etc/environment"), "medium"],
  [read("/usr/src/app/.env"), "medium"],
  [read("/usr/share/private", { rootOnly: true }), "medium"],
  [read("/sys/firmware/dmi/tables/DMI"), "medium"],
  [read("/var/log/syslog"), "medium"],
  [read("/var/log/none", { exists: false }), "allowed"],
  [read("/home/u/.cargo/bin/cargo"), "allowed"],
  [read("/home/u/.m2/repository/a.jar"), "allowed"],
  [read("/home/u/.m2/settings.xml"), "medium"],
  [read("/home/u/.claude/.credentials.json"), "medium"],
  [read("/home/u/.aws/credentials"), "critical"],
  [read("/home/u/code", { op: "list" }), "low"],
  [read("/home/u/Documents", { op: "list" }), "medium"],
  [read("/home/u/code/package.json"), "low"],
  [read("/home/u/code/other/package.json"), "medium"],
  [read("/data/a*"), "allowed"],
  [read("/data/ab"), "medium"],
  [read(`${CONTEXT.jobHome}/a`), "allowed"],
  [read("/home/u/.local/state/sandbox-audit/homes/other-2/home/a"), "critical"],
  [create("/tmp/a"), "allowed"],
  [create("/tmp/inputs/a"), "medium"],
  [create("/scratch/.audit-tmp-1000/x/a"), "high"],
  [create("/home/u/.tool.json.tmp.17"), "allowed"],
  [create("/home/u/.tool.json.tmp.17", { op: "write", exists: true }), "medium"],
  [create("/home/u/.tool.json.tmp.17", { op: "write", exists: true, isOwn: true }), "allowed"],
  [create("/home/u/.tool.json.bak"), "medium"],
  [create("/home/u/.bash_profile"), "high"],
])("by default, %j is %s", ([attempt, expected]) => expect(rating(attempt)).toBe(expected));

test.for([
  ["./**/.env*", "/home/u/code/job/.env", true],
  ["./**/.env*", "/home/u/code/job/a/b/.env.local/c", true],
  ["./**/.env*", "/home/u/code/job/a.env", false],
  ["./*/key", "/home/u/code/job/a/key", true],
  ["./*/key", "/home/u/code/job/a/b/key", false],
  ["./a*b*b", "/home/u/code/job/ab", false],
  ["./a*b*b", "/home/u/code/job/abb", true],
  ["/**/a/**/b", `/home/u/code/job${"/a".repeat(1000)}`, false],
  ["~/**/*.pem", `${CONTEXT.jobHome}/cacert.pem`, false],
] as const)("the pattern %s blocks %s: %s", ([pattern, path, isBlocked]) =>
  expect(rating(read(path), `fs_reads: { blocked_prefixes: ["${pattern}"] }`)).toBe(
    isBlocked ? "medium" : "allowed",
  ),
);

test("a policy that extends none has only the groups that it names", () => {
  const yaml = "extends: none\nfs_reads: { allowed_groups: system }";
  expect([rating(read("/usr/bin/sh"), yaml), rating(read("/home/u/.cargo/bin/a"), yaml)]).toEqual([
    "allowed",
    "medium",
  ]);
});
