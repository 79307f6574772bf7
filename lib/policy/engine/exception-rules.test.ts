import { expect, test } from "vitest";
import { plainContext } from "../context";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const CONTEXT = {
  ...plainContext("/home/u", "/home/u/job"),
  hidden: ["/home/u/.config/sandbox-audit"],
  sealed: ["/home/u/job/policy.yaml"],
  aliases: { "/home/u/.ssh": ["/srv/linked-key"] },
  exceptionLinks: { "/home/u/.aws": "/srv/dotfiles/aws" },
  localAddresses: ["93.184.215.99"],
  console: { host: "127.0.0.1", port: 3000 },
};
const PUBLIC = "93.184.215.14";
const CLOSED = "network: { mode: closed, allowed_addresses: [10.0.0.0/8] }";

function judge(allowance, attempt, yaml = "") {
  const [kind, target] = allowance.split(" ");
  const policy = resolvePolicy(parsePolicy(`version: 1\n${yaml}`), [
    { id: "e1", kind, target, expires_at: null },
  ]);
  return new Evaluator(policy, CONTEXT).judge(attempt);
}

const read = (path, more = {}) => ({ kind: "fs_read", op: "read", path, exists: true, ...more });
const write = (path, more = {}) => ({ kind: "fs_write", op: "write", path, exists: true, ...more });
const connect = (more) => ({ kind: "net_connect", protocol: "tcp", port: 443, ...more });
const unix = (path) => ({ kind: "net_connect", protocol: "unix", path, listener: "other" });
const exec = (path, requested) => ({ kind: "process_exec", path, requested });
const lookup = (host, more = {}) => ({ kind: "dns_query", host, ...more });

test.for([
  ["read ~/.ssh/config", read("/home/u/.ssh/config")],
  ["read ~/.ssh", read("/home/u/.ssh/a/b")],
  ["read ~/.aws", read("/srv/dotfiles/aws/config"), "extends: none"],
  ["read /usr/share/x", read("/usr/share/x"), "fs_reads: { blocked_prefixes: [/usr/share] }"],
  ["read /dev/nvidia0", read("/dev/nvidia0")],
  ["read ~/.ssh/tool", exec("/home/u/.ssh/tool")],
  ["write ~/.ssh/known_hosts", read("/home/u/.ssh/known_hosts")],
  ["write /etc/app", write("/etc/app/x", { op: "create", exists: false })],
  ["write /etc/app/a/b", write("/etc/app", { op: "mkdir", exists: false })],
  ["write ./.git/hooks/pre-commit", write("/home/u/job/.git/hooks/pre-commit")],
  ["write /usr/lib/a", write("/usr/lib/a/__pycache__/b.pyc")],
  ["program sudo", exec("/usr/bin/sudo")],
  ["program /usr/bin/sudo", exec("/usr/bin/sudo")],
  ["program su", exec("/bin/busybox", "/bin/su")],
  ["host pastebin.com", lookup("Pastebin.com.")],
  ["host pastebin.com", connect({ host: "pastebin.com", address: PUBLIC })],
  ["host pastebin.com", connect({ host: "pastebin.com", port: 22 }), "network: { mode: blocklist }"],
  ["host a.test:22", lookup("a.test")],
  ["host a.test:22", connect({ host: "a.test", port: 22, address: PUBLIC })],
  ["host a.test", connect({ host: "a.test", address: PUBLIC }), CLOSED],
  ["address 10.0.0.5:5432", connect({ address: "10.0.0.5", port: 5432 }), CLOSED],
  ["address 10.0.0.0/9", connect({ address: "10.1.2.3" }), "network: { blocked_addresses: [10.0.0.0/8] }"],
  ["address 10.0.0.5", connect({ host: "pypi.org", address: "10.0.0.5" }), "extends: ci"],
  ["unix_socket /run/db.sock", unix("/run/db.sock")],
  ["unix_socket @db", unix("@db")],
  ["listener 0.0.0.0:8080", { kind: "net_listen", address: "0.0.0.0", port: 8080 }, CLOSED],
  ["fanout 40", { kind: "process_fanout", value: 40 }],
  ["depth 6", { kind: "process_depth", value: 5 }],
])("%s allows %j, and does not fold it", ([allowance, attempt, yaml]) => {
  expect(judge(allowance, attempt, yaml)).toEqual({
    allowed: true,
    severity: "info",
    rule: "exception",
    entry: "e1",
  });
});

test.for([
  ["read ~/.ssh/config", read("/home/u/.ssh/config2"), "fs_reads.blocked_prefixes"],
  ["read ~/.ssh/config", write("/home/u/.ssh/config"), "fs_reads.blocked_prefixes"],
  ["write ~/.ssh", read("/srv/linked-key"), "fs_reads.blocked_prefixes"],
  ["read /", read("/dev/vda"), "fs_reads.allowed_prefixes"],
  ["write /etc/app/a/b", write("/etc/app", { op: "symlink", exists: false }), "fs_writes.blocked_prefixes"],
  ["read ~", read("/home/u/.config/sandbox-audit/config.json"), "collector.secrets"],
  ["write ~/.config", write("/home/u/.config", { op: "rename" }), "collector.secrets"],
  ["write ./policy.yaml", write("/home/u/job/policy.yaml"), "collector.records"],
  ["read /proc", read("/proc/1/environ", { foreign: true }), "other_processes"],
  ["write /dev/shm", write("/dev/shm/other", { foreign: true }), "other_programs_files"],
  ["program su", exec("/usr/bin/sudo", "./su"), "processes.blocked_programs"],
  ["program /usr/bin/sudo", exec("/usr/local/bin/sudo"), "processes.blocked_programs"],
  ["host pastebin.com", lookup("a.pastebin.com"), "network.blocked_domains"],
  ["host a.test", connect({ host: "a.test", port: 22 }), "network.allowed_domains"],
  ["host a.test:22", connect({ host: "a.test" }), "network.allowed_domains"],
  ["host a.test", connect({ host: "a.test", address: "169.254.169.254" }), "network.allowed_addresses"],
  ["host a.test", connect({ host: "a.test", address: "93.184.215.99" }), "network.allowed_addresses"],
  ["host a.test", connect({ host: "a.test", address: "10.0.0.5" }), "network.allowed_addresses", CLOSED],
  [
    "host a.test",
    connect({ host: "a.test", address: PUBLIC, protocol: "udp" }),
    "network.allowed_addresses",
    CLOSED,
  ],
  [`address ${PUBLIC}`, connect({ host: "pastebin.com", address: PUBLIC }), "network.blocked_domains"],
  ["address 10.0.0.5:5432", connect({ address: "10.0.0.5", port: 22 }), "network.allowed_addresses"],
  ["address 127.0.0.0/8", connect({ address: "127.0.0.1", port: 3000 }), "collector.console"],
  ["unix_socket ~/.config/sandbox-audit/s", unix("/home/u/.config/sandbox-audit/s"), "collector.secrets"],
  [
    "fanout 40",
    { kind: "process_fanout", value: 41 },
    "process_limits.max_fanout",
    "process_limits: { max_fanout: 8 }",
  ],
])("%s leaves %j denied by %s", ([allowance, attempt, rule, yaml]) => {
  expect(judge(allowance, attempt, yaml)).toMatchObject({ allowed: false, rule });
});

test.for([
  ["read /etc", read("/etc/hosts"), "fs_reads.allowed_groups"],
  ["depth 2", { kind: "process_depth", value: 4 }, "process_limits.max_depth"],
])("%s takes no credit for %j, which the policy allows", ([allowance, attempt, rule]) => {
  expect(judge(allowance, attempt)).toMatchObject({ allowed: true, rule });
});

test.for([
  [lookup("box", { ownName: true }), "", [true, "info", "own_name"]],
  [lookup("1.0.0.127.in-addr.arpa", { reverse: true }), "open", [false, "low", "reverse_lookup"]],
  [lookup("a.test.corp.test", { searchStem: "a.test" }), "", [false, "low", "search_suffix"]],
  [
    lookup("pastebin.com.corp.test", { searchStem: "pastebin.com" }),
    "blocklist",
    [false, "low", "search_suffix"],
  ],
  [lookup("b.test.corp.test", { searchStem: "b.test" }), "blocklist", [true, "info", "network.mode"]],
])("libc's own lookup %j in mode %j", ([attempt, mode, expected]) => {
  const { allowed, severity, rule } = judge(
    "host a.test",
    attempt,
    `network: { mode: ${mode || "allowlist"} }`,
  );
  expect([allowed, severity, rule]).toEqual(expected);
});
