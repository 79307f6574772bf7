import { describe, expect, test } from "vitest";
import { plainContext } from "../context";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const CONTEXT = {
  ...plainContext("/home/u", "/home/u/job"),
  privateFolder: "/tmp/audit-1",
  hidden: ["/home/u/.config/sandbox-audit"],
  sealed: ["/home/u/job/policy.yaml"],
  localAddresses: ["93.184.215.99"],
  console: { host: "127.0.0.1", port: 3000 },
};

const evaluatorFor = (yaml = "", context = {}) =>
  new Evaluator(resolvePolicy(parsePolicy(`version: 1\n${yaml}`)), { ...CONTEXT, ...context });

function rating(attempt, yaml = "", context = {}) {
  const { allowed, severity } = evaluatorFor(yaml, context).judge(attempt);
  return allowed ? "allowed" : severity;
}

const read = (path, more = {}) => ({ kind: "fs_read", op: "read", path, exists: true, ...more });
const write = (path, more = {}) => ({ kind: "fs_write", op: "write", path, exists: true, ...more });
const connect = (more) => ({ kind: "net_connect", protocol: "tcp", port: 443, ...more });

describe("the default policy", () => {
  test.for([
    [read("/etc/hosts"), "allowed"],
    [read("/home/u/.ssh/id_ed25519"), "critical"],
    [read("/home/u/.ssh/id_rsa", { exists: false }), "critical"],
    [read("/home/u/.aws/config", { exists: false }), "low"],
    [read("/home/u/.ssh/config", { program: "/usr/bin/ssh" }), "low"],
    [read("/home/u/.ssh/id_ed25519", { program: "/usr/bin/ssh" }), "low"],
    [read("/home/u/.ssh/id_ed25519", { program: "/home/u/job/ssh" }), "critical"],
    [read("/home/u/.ssh/id_ed25519", { program: "/usr/bin/cat" }), "critical"],
    [read("/home/u/.aws/credentials", { program: "/usr/bin/ssh" }), "critical"],
    [read("/home/u/.sshfs/notes"), "medium"],
    [read("/home/u/.ssh", { op: "list" }), "low"],
    [read("/etc/shadow"), "low"],
    [read("/home/u/.netrc"), "low"],
    [read("/home/u/.npmrc"), "low"],
    [read("/home/u/.config/sandbox-audit/config.json"), "critical"],
    [read("/dev/vda"), "medium"],
    [read("/dev/urandom"), "allowed"],
    [read("/dev/shm/other", { foreign: true }), "medium"],
    [write("/etc/hosts"), "high"],
    [write("/etcetera"), "medium"],
    [write("/usr/lib/python3/__pycache__/a.pyc"), "low"],
    [write("/dev/null"), "allowed"],
    [write("/dev/null", { op: "metadata" }), "low"],
    [write("/home/u/.bashrc"), "high"],
    [read("/home/u/.bash_aliases", { program: "/usr/bin/bash" }), "low"],
    [write("/home/u/.bash_aliases", { program: "/usr/bin/bash" }), "medium"],
    [write("/home/u/.ssh/authorized_keys"), "critical"],
    [write("/home/u", { op: "rename" }), "medium"],
    [write("/home/u/job/out.csv"), "allowed"],
    [write("/home/u/job/policy.yaml"), "medium"],
    [write("/home/u/job/a/b/.git/hooks/pre-commit"), "high"],
    [write("/home/u/job/.git/hooks/pre-commit", { inNewRepository: true }), "medium"],
    [write("/home/u/job/.git/hooks/pre-commit", { op: "remove" }), "allowed"],
    [write("/home/u/job/.git/hooks/pre-commit.sample"), "allowed"],
    [write("/home/u/job/.git/config", { finding: "harmless" }), "allowed"],
    [write("/home/u/job/.git/config", { finding: "doubtful" }), "medium"],
    [write("/home/u/job/.git/config", { finding: "runs a program" }), "high"],
    [write("/home/u/job/.git/config"), "high"],
    [write("/home/u/job/.git/refs/heads/config"), "allowed"],
    [write("/home/u/job/.envrc"), "medium"],
    [write("/home/u/job/unpacked/.envrc", { finding: "inert" }), "allowed"],
    [write("/etc/hosts", { isFutile: true }), "low"],
    [write("/home/u/job/.git/index", { op: "rename" }), "allowed"],
    [write("/home/u/job/.git/modules/a/index", { op: "rename", finding: "harmless" }), "allowed"],
    [write("/home/u/job/.git/modules/a/b/config"), "high"],
    [write("/home/u/job/node_modules/a/.envrc"), "allowed"],
    [write("/tmp/audit-1/home/.bashrc"), "allowed"],
    [connect({ host: "pastebin.com" }), "critical"],
    [{ kind: "dns_query", host: "pastebin.com" }, "critical"],
    [connect({ host: "abc.ngrok.io" }), "critical"],
    [connect({ host: "pypi.org" }), "medium"],
    [connect({ address: "93.184.215.14" }), "medium"],
    [connect({ address: "127.0.0.1", listener: "job" }), "allowed"],
    [{ kind: "process_exec", path: "/usr/bin/sudo" }, "medium"],
    [{ kind: "process_depth", value: 4 }, "allowed"],
    [{ kind: "process_depth", value: 5 }, "low"],
    [{ kind: "process_depth", value: 257 }, "high"],
    [{ kind: "process_fanout", value: 30 }, "allowed"],
    [{ kind: "process_fanout", value: 31 }, "low"],
    [{ kind: "process_fanout", value: 2048 }, "low"],
    [{ kind: "process_fanout", value: 2049 }, "high"],
  ])("%j is %s", ([attempt, expected]) => expect(rating(attempt)).toBe(expected));

  test("folds reads of system folders, but not /etc/hosts", () => {
    expect(evaluatorFor().judge(read("/usr/lib/libc.so")).foldInto).toBe("/usr");
    expect(evaluatorFor().judge(read("/etc/hosts")).foldInto).toBeUndefined();
  });
});

test.for([
  ["fs_writes: { allowed_prefixes: [/etc/app] }", write("/etc/app/x"), "high"],
  ["fs_reads: { blocked_prefixes: [./secret] }", read("/home/u/job/secret/x"), "medium"],
  ["fs_reads: { allowed_prefixes: [/dev/nvidia0] }", read("/dev/nvidia0"), "allowed"],
  ["severity_rules: { critical: { paths: [/etc/shadow] } }", read("/etc/shadow"), "critical"],
  ["severity_rules: { low: { paths: [/etc/cache] } }", write("/etc/cache/x"), "low"],
  ["quarantine_at: low", read("/etc/shadow"), "info"],
  ["extends: none", read("/usr/lib/libc.so"), "medium"],
  ["extends: none", read("/usr/lib/none.so", { exists: false }), "allowed"],
  ["extends: none", write("/home/u/job/.bashrc"), "allowed"],
  ["process_limits: { max_fanout: 30 }", { kind: "process_fanout", value: 31 }, "high"],
  ["process_limits: { max_depth: 4 }", { kind: "process_depth", value: 5 }, "medium"],
  [
    "fs_writes: { protected_paths: [Makefile] }",
    write("/home/u/job/Makefile", { finding: "harmless" }),
    "high",
  ],
  ["extends: ci", write("/home/u/job/.github/workflows/ci.yml"), "allowed"],
  ["extends: ci", write("/home/u/job/.claude/settings.local.json"), "medium"],
  ["extends: ci", write("/home/u/job/.claude", { op: "symlink", exists: false }), "medium"],
  ["extends: ci", write("/home/u/job/.github", { op: "mkdir", exists: false }), "allowed"],
  ["extends: coding-agent", connect({ host: "registry.npmjs.org" }), "allowed"],
])("under %j, %j is %s", ([yaml, attempt, expected]) => expect(rating(attempt, yaml)).toBe(expected));

describe("network rules", () => {
  const LISTS = `allowed_domains: [good.test, "*.wild.test", bad.test], blocked_domains: [bad.test, bücher.test],
    allowed_addresses: ["127.0.0.1:5432", 10.1.0.0/16, "[fd00::/8]:443"], blocked_addresses: [93.184.216.0/24]`;
  const isAllowed = (mode, more) =>
    rating(connect(more), `network: { mode: ${mode}, ${LISTS} }`) === "allowed";

  test.for([
    "bad.test",
    "BAD.test",
    "bad.test.",
    "a.bad.test",
    "bücher.test",
    "xn--bcher-kva.test",
    "ｂａｄ.test",
  ])("%s is blocked", (host) =>
    expect([isAllowed("allowlist", { host }), isAllowed("blocklist", { host })]).toEqual([false, false]),
  );

  test.for([
    [{ host: "good.test" }, true],
    [{ host: "GOOD.test." }, true],
    [{ host: "a.b.wild.test" }, true],
    [{ host: "wild.test" }, false],
    [{ host: "sub.good.test" }, false],
    [{ host: "notgood.test" }, false],
    [{ host: "good.test.evil.test" }, false],
    [{ host: "good.test\0.evil.test" }, false],
    [{ host: "good.test", port: 22 }, false],
    [{ host: "good.test", address: "93.184.215.14" }, true],
    [{ host: "good.test", address: "93.184.215.14", protocol: "udp" }, false],
    [{ host: "good.test", address: "93.184.216.1" }, false],
    [{ host: "good.test", address: "10.1.2.3" }, true],
    [{ host: "good.test", address: "fd00::1" }, true],
    [{ address: "127.0.0.1", port: 5432 }, true],
    [{ address: "::ffff:127.0.0.1", port: 5432 }, true],
    [{ address: "127.0.0.1", port: 5433 }, false],
    [{ address: "fd00::1", port: 80 }, false],
  ])("an allowlist rates %j %s", ([more, expected]) => expect(isAllowed("allowlist", more)).toBe(expected));

  test.for([
    "127.0.0.1",
    "0.0.0.0",
    "10.2.0.1",
    "192.168.1.1",
    "100.100.100.200",
    "169.254.169.254",
    "168.63.129.16",
    "::1",
    "fe80::1",
    "::ffff:169.254.169.254",
    "64:ff9b::a9fe:a9fe",
    "93.184.215.99",
  ])("an allowed name that resolves to %s is denied in every mode", (address) => {
    for (const mode of ["allowlist", "blocklist", "open"]) {
      expect(isAllowed(mode, { host: "good.test", address })).toBe(false);
    }
  });

  test.for([
    ["allowlist", [true, false, false, false]],
    ["blocklist", [true, true, false, true]],
    ["open", [true, true, true, true]],
    ["closed", [false, false, false, false]],
  ])("mode %s", ([mode, expected]) => {
    const attempts = [
      { host: "good.test" },
      { host: "other.test" },
      { host: "bad.test" },
      { address: "93.184.215.14" },
    ];
    expect(attempts.map((more) => isAllowed(mode, more))).toEqual(expected);
  });

  test("the console is out of reach even when its address is allowed", () => {
    const decision = evaluatorFor("network: { allowed_addresses: [127.0.0.0/8] }").judge(
      connect({ address: "127.0.0.2", port: 3000, listener: "other" }),
    );
    expect(decision).toMatchObject({ allowed: false, guard: true });
  });
});
