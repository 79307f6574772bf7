import { describe, expect, test } from "vitest";
import type { EventKind, Severity } from "@/lib/events/types";
import { plainContext } from "@/lib/policy/context";
import { effectsOf, replayRecording } from "@/tests/support/replay";
import type { ReplayedEvent, ReplayedRun } from "./stored";

const facts = {
  ...plainContext("", ""),
  privateFolder: "/tmp/audit-a1B2c3",
  aliases: { "/bin": ["/usr/bin"] },
};
const COLLECTED = { home: "/home/u", scratch: "/work", facts, collectorVersion: "1" };
const policy = (yaml = "") => `version: 1\n${yaml}`;
const blocks = (path: string) => `fs_reads: {blocked_prefixes: ["${path}"]}`;

const seen = (
  kind: EventKind,
  path_or_addr: string,
  raw_detail?: object,
  more?: Partial<ReplayedEvent>,
): ReplayedEvent => ({
  kind,
  path_or_addr,
  raw_detail,
  severity: "info",
  allowed: true,
  blocked: false,
  count: 3,
  ...more,
});
const denied = (event: ReplayedEvent, severity: Severity = "medium", blocked = true) => ({
  ...event,
  severity,
  allowed: false,
  blocked,
});
const read = (path: string, detail?: object) => seen("fs_read", path, detail);
const folded = (path: string) => read(path, { op: "read", folded: true });
const connect = (target: string, detail?: object) => seen("net_connect", target, detail);
const spawn = (pid: number, ppid: number) => seen("process_spawn", "/bin/sh", { ppid }, { pid, count: 1 });
const exit = (pid: number) => seen("process_exit", "/bin/sh", {}, { pid, count: 1 });
const overFanout = (blocked: boolean, count = 1) =>
  denied(seen("process_fanout", "/bin/sh", { children: 3, limit: 2 }, { count }), "high", blocked);
const fanout = (most: number) => `process_limits: {max_fanout: ${most}}`;
const KEY = denied(read("/home/u/.ssh/id"), "critical");
const ALLOWS_ALL = "extends: none\nfs_reads: {allowed_prefixes: [/]}";

interface Case {
  events: ReplayedEvent[];
  own?: string;
  draft: string;
  run?: Partial<ReplayedRun>;
  effects: Record<string, number>;
}

const request = (url: string) => seen("capability", url, { self_reported: true, capability: "http" });
const NO_HTTP = "capabilities: {http: deny}";

const CASES: Record<string, Case> = {
  "a capability newly denied, whatever its target": {
    events: [request("http://a.test/[redacted]"), seen("capability", "eval", { capability: "dynamic_code" })],
    draft: NO_HTTP,
    effects: { denied: 3 },
  },
  "a capability newly allowed": {
    events: [denied(request("http://a.test/"))],
    own: NO_HTTP,
    draft: "",
    effects: { allowed: 3 },
  },
  "a denied capability quarantines under no threshold": {
    events: [denied(request("http://a.test/[redacted]"))],
    own: NO_HTTP,
    draft: `${NO_HTTP}\nquarantine_at: low`,
    effects: {},
  },
  "a new block": {
    events: [read("/work/data/x"), read("/work/database")],
    draft: blocks("./data"),
    effects: { denied: 3 },
  },
  "a lifted block": { events: [KEY], draft: ALLOWS_ALL, effects: { allowed: 3, spared: 1 } },
  "a run with a second violation": {
    events: [KEY, { ...seen("finding", "secret"), severity: "high" }],
    draft: ALLOWS_ALL,
    effects: { allowed: 3 },
  },
  "a higher rating": {
    events: [denied(connect("a.test:443"))],
    draft: "severity_rules: {high: {domains: [a.test]}}",
    effects: { raised: 3, quarantined: 1 },
  },
  "a higher threshold": {
    events: [denied(seen("fs_write", "/etc/x"), "high")],
    draft: "quarantine_at: critical",
    effects: { lowered: 3, spared: 1 },
  },
  "the lowest threshold, over notes": {
    events: [{ ...seen("degradation", "hard_link"), severity: "low" }, denied(read("/etc/shadow"), "low")],
    draft: "quarantine_at: low",
    effects: {},
  },
  "a sender's own rating": {
    events: [denied(connect("a.test:443"), "high")],
    run: {},
    draft: blocks("/x"),
    effects: {},
  },
  "a new pattern": {
    events: [read("/work/a/.env.local"), read("/work/a/env")],
    draft: blocks("./**/.env*"),
    effects: { denied: 3 },
  },
  "a read that a prefix now allows": {
    events: [denied(read("/data/x"))],
    draft: "fs_reads: {allowed_prefixes: [/data]}",
    effects: { allowed: 3 },
  },
  "the private folder, which no block reaches": {
    events: [seen("fs_write", "/tmp/audit-a1B2c3/tmp/x")],
    draft: "fs_writes: {blocked_prefixes: [/tmp]}",
    effects: {},
  },
  "a fold, blocked as a whole": { events: [folded("/sys")], draft: blocks("/sys"), effects: { denied: 3 } },
  "a fold, blocked in part": {
    events: [folded("/usr")],
    draft: blocks("/usr/share"),
    effects: { folded: 3 },
  },
  "a fold round an old block": {
    events: [folded("/usr")],
    own: blocks("/usr/share"),
    draft: blocks("/usr/share/a"),
    effects: {},
  },
  "a fold that may hold a violation": {
    events: [folded("/usr")],
    draft: `${blocks("/usr")}\nseverity_rules: {high: {paths: [/usr/a]}}`,
    effects: { denied: 3, folded: 3 },
  },
  "folded bytecode": {
    events: [denied(seen("fs_write", "/usr", { op: "write", folded: true }), "low")],
    draft: "fs_writes: {allowed_prefixes: [/usr]}",
    effects: { allowed: 3 },
  },
  "a name with no address": {
    events: [denied(connect("a.test:443", { via: "connect" }))],
    draft: "network: {allowed_domains: [a.test]}",
    effects: { allowed: 3, address_unknown: 3 },
  },
  "a name with a private address": {
    events: [denied(connect("a.test:443", { address: "10.0.0.1" }))],
    draft: "network: {allowed_domains: [a.test]}",
    effects: {},
  },
  "a listed address, by any name": {
    events: [denied(connect("a.test:443", { address: "10.0.0.1" }))],
    draft: "network: {allowed_addresses: [10.0.0.1]}",
    effects: { allowed: 3 },
  },
  "a sampled address": {
    events: [connect("8.8.8.8:443", { sampled: true })],
    own: "network: {mode: open}",
    draft: "network: {allowed_domains: [a.test]}",
    run: { ...COLLECTED, isolation: "sampled" },
    effects: { name_unknown: 3, sampled: 1 },
  },
  "a name that was not the connection's": {
    events: [{ ...denied(connect("a.test:443")), rule: "network.tls_server_name" }],
    draft: "network: {mode: open}",
    effects: {},
  },
  "a redacted target": {
    events: [read("/data/[redacted]")],
    draft: blocks("/data/a"),
    effects: { redacted: 3 },
  },
  "a link that the run did not know": {
    events: [read("/work/x", { requested: "/data/x" })],
    draft: blocks("/data"),
    effects: { link: 3 },
  },
  "a path below a known link": {
    events: [seen("process_exec", "/usr/bin/nc")],
    draft: "processes: {blocked_programs: [/bin/nc]}",
    effects: { denied: 3 },
  },
  "a script's interpreter": {
    events: [seen("process_exec", "/work/a.pl", { syscall: "execve", program: "/usr/bin/perl" })],
    draft: "processes: {blocked_programs: [perl]}",
    effects: { denied: 3 },
  },
  "no recorded HOME": {
    events: [KEY, read("/data/x")],
    run: {},
    draft: blocks("/data"),
    effects: { denied: 3, context_missing: 3 },
  },
  "no recorded scratch folder": {
    events: [seen("fs_write", "/work/x")],
    run: { home: "/home/u" },
    draft: blocks("/data"),
    effects: { context_missing: 3 },
  },
  "a decision from elsewhere": {
    events: [denied(read("/work/x"))],
    draft: blocks("/x"),
    effects: { not_reproduced: 3 },
  },
  "a stopped run with a gap": {
    events: [],
    run: { outcome: "stopped", lastSeq: 1 },
    draft: "",
    effects: { cut_short: 1, incomplete: 1 },
  },
  "a running job": { events: [], run: { finishedAt: null }, draft: "", effects: { unfinished: 1 } },
  "children one after another": {
    events: [spawn(2, 1), exit(2), spawn(3, 1), exit(3), spawn(4, 1)],
    draft: fanout(1),
    effects: {},
  },
  "orphans count against their ancestor": {
    events: [spawn(2, 1), spawn(3, 2), spawn(4, 2), exit(2), spawn(5, 1)],
    draft: fanout(2),
    effects: { denied: 1, quarantined: 1 },
  },
  "a lower depth": {
    events: [spawn(2, 1), spawn(3, 2), spawn(4, 3)],
    draft: "process_limits: {max_depth: 1}",
    effects: { denied: 2 },
  },
  "a fork that was refused": {
    events: [spawn(2, 1), spawn(3, 1), overFanout(true)],
    own: fanout(2),
    draft: fanout(3),
    effects: { allowed: 1, spared: 1 },
  },
  "forks that went ahead, and still exceed": {
    events: [spawn(2, 1), spawn(3, 1), overFanout(false, 2), spawn(4, 1), spawn(5, 1)],
    own: fanout(2),
    draft: fanout(3),
    effects: { allowed: 1 },
  },
};

describe.for(Object.entries(CASES))("%s", ([, { events, own, draft, run = COLLECTED, effects }]) => {
  const recording = { run, events, yaml: policy(own) };

  test("under the draft", () => {
    expect(effectsOf(replayRecording(recording, policy(draft)))).toEqual(effects);
  });

  test("under its own policy, nothing changes", () => {
    const { changes, would_quarantine, would_spare } = replayRecording(recording, policy(own));
    expect([changes, would_quarantine.runs, would_spare.runs]).toEqual([[], 0, 0]);
  });
});

test("the totals stay exact when the detail is cut", () => {
  const events = Array.from({ length: 5000 }, (_, index) => read(`/home/u/data/${index}`));
  const report = replayRecording(
    { run: COLLECTED, yaml: policy(), events: [...events, events[7]] },
    policy(blocks("~/data")),
  );
  expect(report.newly_denied).toBe(15_003);
  expect(report.changes).toMatchObject([
    { rule: "fs_reads.blocked_prefixes", entry: "~/data", count: 15_003, runs: 1 },
  ]);
  expect(report.changes[0].targets).toHaveLength(5);
  expect(report.changes[0].targets[0]).toMatchObject({ target: "~/data/7", count: 6 });
});

const excepting = (kind: string, target: string) => ({
  exceptions: [{ id: "a", kind, target, expires_at: null }],
});

test.for<[string, object, ReplayedEvent]>([
  ["an address that is none", excepting("address", "junk"), read("/data/x")],
  ["an empty listener", excepting("listener", ""), KEY],
  ["a range with no length", excepting("address", "10.0.0.0/x"), KEY],
  ["facts of another shape", { facts: { ...facts, stdio: null } }, KEY],
  ["facts that fail only on use", { facts: { ...facts, localAddresses: null } }, connect("8.8.8.8:53")],
])("a run with %s is not judged", ([, run, event]) => {
  const report = replayRecording(
    { run: { ...COLLECTED, ...run }, yaml: policy(), events: [event] },
    policy(ALLOWS_ALL),
  );
  expect([report.runs, effectsOf(report)]).toEqual([0, { run_unreadable: 1 }]);
});
