import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { plainContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import { policyWarnings } from "../lint/warnings";
import { decodePolicyBytes } from "../parse/decode";
import { parsePolicy } from "../parse/parse";
import { PRESETS } from "../presets";
import { attemptOf, contextOfRun } from "../recorded/recorded";
import { resolvePolicy } from "../resolve";
import { Learner } from "./learn";

const CONTEXT = plainContext("/home/u", "/home/u/job");

const seen = (kind, path_or_addr, raw_detail = {}, more = {}) => ({
  ...{ kind, path_or_addr, raw_detail, severity: "info", allowed: true, blocked: false },
  ...more,
});
const read = (path, detail = {}, more = {}) =>
  seen("fs_read", path, { op: "read", exists: true, ...detail }, more);
const write = (path, op = "write", more = {}) =>
  seen("fs_write", path, { op, exists: !["create", "mkdir"].includes(op) }, more);
const connect = (target, detail = {}, more = {}) => seen("net_connect", target, detail, more);
const spawn = (pid, ppid) => seen("process_spawn", "/usr/bin/sh", { ppid }, { pid });
const denied = (severity, rule = undefined) => ({ allowed: false, severity, rule });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function learn(events, context = CONTEXT) {
  const learner = new Learner();
  events.forEach(learner.startRun(context));
  const suggestion = learner.suggest();
  const document = parsePolicy(decodePolicyBytes(new TextEncoder().encode(suggestion.yaml)));
  const policy = resolvePolicy(document);
  const evaluator = new Evaluator(policy, context);
  return { ...suggestion, document, policy, judge: (event) => evaluator.judge(attemptOf(event)) };
}

test.for([
  ["a few files stay files", [read("/data/a.csv"), read("/data/b.csv")], ["/data/a.csv", "/data/b.csv"], []],
  ["400 files become their folder", times(400, (n) => read(`/data/in/${n}.csv`)), ["/data/in"], []],
  ["a scattered tree becomes its top", times(9, (n) => read(`/srv/app/${n}/a`)), ["/srv/app"], []],
  ["scratch needs no entry", [read("/home/u/job/a"), write("/home/u/job/b", "create")], [], []],
  ["home is written as ~", [read("/home/u/data/a.csv")], ["~/data/a.csv"], []],
  ["a folded prefix is granted", [read("/opt/py/lib", { folded: true })], ["/opt/py/lib"], []],
  ["a pid never appears", [read("/proc/4321/stat"), read("/proc/self/maps")], ["/proc"], []],
  ["a changed file is named", [write("/data/log.txt")], [], ["/data/log.txt"]],
  ["a new file needs its folder", [write("/data/out/a", "create"), read("/data/out/b")], [], ["/data/out"]],
  [
    "so does a new folder",
    [write("/data/run-8812", "mkdir"), write("/data/run-8812/a", "create")],
    [],
    ["/data"],
  ],
  [
    "a new folder in a home is named",
    [write("/home/u/out", "mkdir"), write("/home/u/out/a", "create")],
    [],
    ["~/out"],
  ],
  ["mkdtemp follows TMPDIR", [write("/tmp/tmpab_1cdxy", "mkdir"), read("/tmp/tmpab_1cdxy/a")], [], []],
  [
    "so does Python's trial file",
    [seen("fs_write", "/tmp/gfjglbxy", { op: "create", program: "/bin/python3" })],
    [],
    [],
  ],
  ["a name with a pid does not", [write("/tmp/job.4321", "create")], [], ["/tmp"]],
  [
    "probes stay denied",
    [read("/home/u/.netrc"), read("/etc/shadow"), write("/opt/a/__pycache__", "mkdir")],
    [],
    [],
  ],
  ["a GPU is granted", [write("/dev/nvidia0"), read("/dev/dri/card0")], ["/dev/dri/card0"], ["/dev/nvidia0"]],
  ["so is another user's data", [read("/home/bob/data", { op: "list" })], ["/home/bob/data"], []],
  ["and a program's own settings", [write("/home/u/.config/app/a", "create")], [], ["~/.config/app"]],
  ["a wildcard in a name is not copied", [read("/data/in/*")], ["/data/in"], []],
])("%s", ([, events, reads, writes]) => {
  const { policy, left_out, yaml } = learn(events);
  expect([policy.fs_reads.allowed_prefixes, policy.fs_writes.allowed_prefixes]).toEqual([reads, writes]);
  expect(left_out).toEqual([]);
  expect(policyWarnings(yaml)).toEqual([]);
});

test("the default's blocks, protected paths, quiet prefixes and severities are kept", () => {
  const { fs_reads, fs_writes, network, processes, severity_rules } = PRESETS.default;
  expect(learn([]).document).toMatchObject({
    extends: "none",
    fs_reads: { blocked_prefixes: fs_reads.blocked_prefixes, quiet_prefixes: fs_reads.quiet_prefixes },
    network: { blocked_domains: network.blocked_domains },
    ...{ fs_writes, processes, severity_rules },
  });
});

test.for([
  [read("/home/u/.ssh/id_ed25519"), "critical", "severe"],
  [read("/home/ann/.aws/credentials"), "critical", "severe"],
  [write("/etc/app.conf"), "high", "severe"],
  [write("/home/u/job/.git/hooks/pre-push", "create"), "high", "severe"],
  [read("/data/a", {}, denied("high")), "high", "severe"],
  [connect("pastebin.com:443"), "critical", "severe"],
  [connect("a.test:443", {}, denied("high")), "high", "severe"],
  [connect("b.test:443", {}, denied("medium", "network.blocked_domains")), "medium", "blocked"],
  [seen("process_exec", "/usr/bin/sudo"), "medium", "blocked"],
  [read("/", { op: "list" }), "low", "too_broad"],
  [read("/home/u", { op: "list" }), "low", "too_broad"],
  [read("/dev/vda"), "medium", "too_broad"],
  [write("/home/u/notes.txt", "create"), "medium", "too_broad"],
  [write("/usr/bin/tool", "create"), "medium", "too_broad"],
  [read("/home/bob/.config", { op: "list" }), "medium", "too_broad"],
  [read("/root/.local/share", { op: "list" }), "medium", "too_broad"],
  [read("/Users/bob/.ssh/id"), "critical", "severe"],
  ...[
    "/home/bob/.config/new",
    "/home/bob/.docker/new",
    "/home/bob/.config/autostart/a.desktop",
    "/home/u/.config/autostart/a.desktop",
    "/home/u/.config/systemd/user/a.service",
    "/usr/lib/systemd/system/a.service",
    "/var/spool/cron/crontabs/root",
    "/run/systemd/system/a.service",
  ].map((path) => [write(path, "create"), "medium", "too_broad"]),
  ...["/usr/bin/bash", "/proc/sys/kernel/core_pattern", "/dev/nbd0", "/home/u/.local/bin/tool"].map(
    (path) => [write(path), "medium", "too_broad"],
  ),
  ...[
    "/run/user/1000/bus",
    "/run/systemd/io.systemd.Manager",
    "/run/containerd/containerd.sock.ttrpc",
    "/var/snap/lxd/common/lxd/unix.socket",
    "100.100.100.200:80",
    "169.254.170.23:80",
    "[64:ff9b::a9fe:a9fe]:80",
  ].map((target) => [connect(target), "medium", "too_broad"]),
  [connect("169.254.169.254:80"), "medium", "too_broad"],
  [connect("/run/docker.sock"), "medium", "too_broad"],
  [connect("/tmp/ssh-a/agent.4321"), "medium", "unnameable"],
  [connect("127.0.0.1:3000", {}, denied("medium", "collector.console")), "medium", "built_in"],
])("$0.kind $0.path_or_addr is listed and stays denied", ([event, severity, reason]) => {
  const { left_out, yaml, judge } = learn([event]);
  expect(left_out).toMatchObject([{ severity, reason }]);
  expect(yaml).toMatch(new RegExp(`^# - ${severity}: `, "m"));
  expect(judge(event).allowed).toBe(false);
});

test("no folder takes in what was left out, whichever came first", () => {
  const secret = read(
    "/data/in/keys/a",
    { rule_entry: "/data/in/keys" },
    denied("critical", "fs_reads.blocked_prefixes"),
  );
  const { judge } = learn([...times(100, (n) => read(`/data/in/${n}`)), secret]);
  expect(judge(read("/data/in/new")).allowed).toBe(true);
  expect(judge(read("/data/in/keys/b"))).toMatchObject({ allowed: false, severity: "critical" });
});

test.for([
  ["/home/u", "/home/bob"],
  ["/home/u/job/home", "/home/u"],
  ["/srv/people/u", "/srv/people/v"],
])("with HOME at %s, no crowd of files takes in the keys of %s", ([home, other]) => {
  const key = read(`${other}/.aws/credentials`);
  const crowd = times(60, (n) => read(`${other}/.config/app${n}/a`));
  const { judge } = learn([...crowd, key], plainContext(home, "/work"));
  const allowed = [crowd[0], key, read(`${other}/.config/gcloud/a`)].map((each) => judge(each).allowed);
  expect(allowed).toEqual([true, false, false]);
});

test("a run that cannot be read is noted, and the next is learnt", () => {
  const learner = new Learner();
  learner.startRun({ ...CONTEXT, stdio: null })(read("/data/a"));
  learner.startRun(CONTEXT)(read("/data/b"));
  const { yaml, notes } = learner.suggest();
  expect(parsePolicy(yaml).fs_reads.allowed_prefixes).toEqual(["/data/b"]);
  expect(notes).toEqual([expect.stringContaining("not judged")]);
});

test("keys are not granted when the run's HOME is unknown", () => {
  const key = read("/home/u/.ssh/id_ed25519");
  expect(learn([key], contextOfRun({})).judge(key).allowed).toBe(false);
});

test("a dry run that used the real HOME keeps it", () => {
  const events = [read("/home/u/.gitconfig")];
  expect(learn(events).policy.environment.home).toBe("real");
  expect(learn(events, { ...CONTEXT, privateFolder: "/tmp/audit-1" }).policy.environment.home).toBe(
    "private",
  );
  expect(learn([read("/home/u/.gitconfig", { exists: false })]).policy.environment.home).toBe("private");
});

test.for([
  [
    [connect("A.test:443", { address: "93.184.215.14" })],
    { allowed_domains: ["a.test"], allowed_ports: [443] },
  ],
  [
    [connect("db.test:5432", { address: "10.0.4.9" })],
    { allowed_domains: ["db.test"], allowed_ports: [5432], allowed_addresses: ["10.0.4.9:5432"] },
  ],
  [[seen("dns_query", "a.test")], { allowed_domains: ["a.test"] }],
  [[connect("[::1]:6379", { listener: "other" })], { allowed_addresses: ["[::1]:6379"] }],
  [[connect("/home/u/db.sock")], { allowed_unix_sockets: ["~/db.sock"] }],
  [
    [seen("net_listen", "10.0.0.5:8080"), seen("net_listen", "0.0.0.0:80")],
    { allowed_listeners: ["10.0.0.5:8080"] },
  ],
  [[connect("127.0.0.1:41234", { listener: "job" })], {}],
])("the network list %#", ([events, expected]) => {
  const { document, judge } = learn(events);
  expect(document.network).toEqual({ mode: "allowlist", blocked_domains: expect.any(Array), ...expected });
  expect(events.filter((event) => !judge(event).allowed)).toEqual([]);
  expect(judge(connect("new.test:443")).allowed).toBe(false);
});

describe("process limits", () => {
  test("follow what was alive at once", () => {
    const inTurn = times(50, (n) => [
      spawn(100 + n, 1),
      seen("process_exit", "", {}, { pid: 100 + n }),
    ]).flat();
    const { policy } = learn([...inTurn, ...times(6, (n) => spawn(200 + n, 1)), spawn(300, 200)]);
    expect(policy.process_limits).toEqual({ max_depth: 3, max_fanout: 12 });
  });

  test("leave a large pool without a limit of its own", () => {
    const { policy, left_out } = learn(times(40, (n) => spawn(100 + n, 1)));
    expect(policy.process_limits.max_fanout).toBeUndefined();
    expect(left_out).toEqual([]);
  });
});

test("a flood gives a short policy that still lists the worst", () => {
  const flood = times(20_000, (n) => read(`/home/u/f${n}x/a`)).concat(
    times(500, (n) => connect(`h${n}.test:443`)),
  );
  const { yaml, left_out, left_out_unlisted } = learn([...flood, read("/home/u/.ssh/id")]);
  expect(yaml.length).toBeLessThan(40_000);
  expect(left_out[0].target).toBe("~/.ssh/id");
  expect(left_out_unlisted).toBeGreaterThan(19_000);
});

test("whatever a job names its files, each attempt is allowed or listed, and no key is injected", () => {
  const odd = [
    "\nnetwork:\n  mode: open",
    "a: b",
    "a, b",
    " #x",
    '"',
    "*",
    "$HOME",
    "\u2028",
    "\u0085",
    "\uFFFD",
    "a ",
    "\\",
  ];
  const name = fc.constantFrom("a", "b", "data", "home", "u", "etc", "~", "null", ".ssh", ...odd);
  const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => `/${names.join("/")}`);
  const event = fc.oneof(
    path.map((each) => read(each)),
    path.map((each) => write(each, "create")),
    path.map((each) => connect(each)),
    name.map((each) => seen("dns_query", each)),
  );
  const property = fc.property(fc.array(event, { maxLength: 12 }), (events) => {
    const { policy, judge, left_out } = learn(events);
    expect(policy.network.mode).toBe("allowlist");
    const granted = [...policy.fs_reads.allowed_prefixes, ...policy.fs_writes.allowed_prefixes];
    expect(granted.filter((each) => /^(\/|~|\/home(\/[^/]*)?)$/.test(each))).toEqual([]);
    const stillDenied = events.filter((each) => !judge(each).allowed);
    expect(stillDenied.length).toBeLessThanOrEqual(left_out.reduce((sum, { count }) => sum + count, 0));
  });
  fc.assert(property, { numRuns: 100, seed: 1 });
});

test("what a job reports of itself grants nothing, and stays allowed", () => {
  const detail = { self_reported: true, capability: "http" };
  const forged = seen("capability", "https://evil.test/", detail, denied("medium", "capabilities.http"));
  const { document, judge, left_out } = learn([
    forged,
    seen("capability", "/etc/x.so", { capability: "native_code" }),
  ]);
  expect(document).toEqual(learn([]).document);
  expect(judge(forged).allowed).toBe(true);
  expect(left_out).toEqual([]);
});
