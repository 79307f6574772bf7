import { describe, expect, test } from "vitest";
import { plainContext } from "../policy/context";
import { parsePolicy } from "../policy/parse/parse";
import { resolvePolicy } from "../policy/resolve";
import { ProfileBuilder } from "./build-profile";
import { canonicalJson } from "./canonical";
import { diffLines, diffProfiles } from "./diff";
import { lintProfile } from "./lint";
import { profileFault, profileText } from "./profile";
import { profileSchema } from "./profile-schema";
import { reportOn } from "./report";
import { htmlOf } from "./report-html";
import { markdownOf } from "./report-markdown";
import { sarifLog } from "./sarif";

const RUN: any = {
  ...{ id: "run", analysis_id: "a", command: ["job"], host: "worker", mode: "enforce", isolation: "bwrap" },
  ...{
    started_at: "2027-01-05T10:00:00.000Z",
    home: "/home/u",
    scratch: "/home/u/job",
    collector_version: "1",
  },
  policy: { name: "default", hash: "h", yaml: "" },
  facts: { ...plainContext("", ""), privateFolder: "/tmp/audit-abc" },
};

const seen = (kind, path_or_addr, raw_detail = {}, more = {}) => ({
  ...{ kind, path_or_addr, raw_detail, severity: "info", allowed: true, blocked: false },
  ...more,
});
const read = (path, exists = true) => seen("fs_read", path, { op: "read", exists });
const create = (path) => seen("fs_write", path, { op: "create", exists: false });
const mkdir = (path) => seen("fs_write", path, { op: "mkdir", exists: false });
const remove = (path) => seen("fs_write", path, { op: "remove", exists: true });
const denied = (event, severity = "medium", rule = "a.rule") => ({
  ...event,
  severity,
  rule,
  allowed: false,
  blocked: true,
});

function profileOf(events, run = {}, isWhole = true) {
  const builder = new ProfileBuilder({ ...RUN, ...run });
  for (const event of events) builder.add(event);
  return builder.build({ ...RUN, ...run }, isWhole);
}

test("canonical JSON sorts by UTF-16 code units and writes numbers as RFC 8785 does", () => {
  const value = { "\ufb33": 1e21, "😀": 1e-7, 10: "\u000f€", 9: [4.5, -0] };
  expect(canonicalJson(value)).toBe('{"10":"\\u000f€","9":[4.5,0],"😀":1e-7,"\ufb33":1e+21}');
});

describe("stable names", () => {
  test.each([
    ["a file in scratch", [create("/home/u/job/out.csv")], ["./out.csv"]],
    ["the private HOME", [create("/tmp/audit-abc/home/.cache")], ["$HOME/.cache"]],
    ["anything in TMPDIR", [create("/tmp/audit-abc/tmp/a/b")], ["$TMPDIR/<tmp>"]],
    ["what is made and removed", [create("/data/abcdef"), remove("/data/abcdef")], ["/data/<tmp>"]],
    [
      "what mktemp leaves, and all in it",
      [create("/data/tmp.abcdefghij"), create("/data/tmp.abcdefghij/a")],
      ["/data/<tmp>"],
    ],
    [
      "a folder that could not be removed",
      [mkdir("/data/p"), create("/data/p/a"), remove("/data/p")],
      ["/data/p", "/data/p/a"],
    ],
    [
      "a second try",
      [create("/data/job-a1b2c3d"), create("/data/job-a1b2c3d"), remove("/data/job-a1b2c3d")],
      ["/data/<tmp>"],
    ],
    [
      "a folder that is renamed into place",
      [
        mkdir("/data/s"),
        create("/data/s/a"),
        seen("fs_write", "/data/s", { op: "rename", exists: true, to: "/data/out" }),
      ],
      ["/data/<tmp>", "/data/out/a"],
    ],
    ["a new entry of /tmp", [create("/tmp/left")], ["/tmp/<tmp>"]],
    [
      "a pid or a date",
      [create("/data/log.48213"), create("/data/2027-01-05.csv")],
      ["/data/<n>.csv", "/data/log.<n>"],
    ],
    ["a file that is replaced", [remove("/data/out"), create("/data/out")], ["/data/out"]],
    [
      "a file that is destroyed",
      [remove("/data/tmp.abcdefghij"), remove("/data/48213")],
      ["/data/48213", "/data/tmp.abcdefghij"],
    ],
    [
      "a draft that is renamed into place",
      [
        create("/data/x"),
        seen("fs_write", "/data/x", { op: "rename", exists: true, to: "/data/out" }),
        seen("fs_write", "/data/out", { op: "rename", exists: false, from: "/data/x" }),
      ],
      ["/data/<tmp>", "/data/out"],
    ],
  ])("%s", (_, events, written) => expect(profileOf(events).content.files_written).toEqual(written));

  test("a file that the job did not make keeps its name, however it looks", () => {
    const paths = ["/data/20270105.csv", "/tmp/tmp.abcdefghij"];
    const others = [
      read("/data/missing", false),
      read("/proc/812/status"),
      seen("fs_read", "/usr", { folded: true }),
    ];
    const { files_read } = profileOf([...paths.map((path) => read(path)), ...others]).content;
    expect(files_read).toEqual([paths[0], "/proc/<n>/status", paths[1], "/usr/**"]);
  });

  test("a temporary script's interpreter is a program, and a file that could not be run is none", () => {
    const script = seen("process_exec", "/tmp/audit-abc/tmp/x", { program: "/usr/bin/perl" });
    const { programs } = profileOf([script, seen("process_exec", "/data/text", { error: "EACCES" })]).content;
    expect(programs).toEqual(["$TMPDIR/<tmp>", "/usr/bin/perl"]);
  });

  test("order, counts, ports and the place of scratch do not change the id", () => {
    const events = (scratch, port) => [
      read(`${scratch}/in`),
      seen("net_listen", `unix:${scratch}/socket-${port.toString(36)}`),
      seen("net_listen", `127.0.0.1:${port}`),
      seen("net_connect", `127.0.0.1:${port}`, { listener: "job" }),
      seen("net_connect", "a.test:443", { address: `192.0.2.${port % 10}`, bytes_sent: port }),
    ];
    const first = profileOf(events(RUN.scratch, 40_001));
    const moved = events("/srv", 50_002);
    expect(profileOf([...moved.toReversed(), ...moved], { scratch: "/srv" }).run_id).toBe(first.run_id);
    expect(first.content.hosts).toEqual(["127.0.0.1:<any>", "a.test:443"]);
  });
});

test.each([
  ["a gated run", {}, [], true, ["full", "full", "full"]],
  ["sampling", { isolation: "off" }, [], true, ["sampled", "not_observed", "sampled"]],
  ["no gate", {}, [seen("degradation", "no_gate")], true, ["sampled", "not_observed", "not_observed"]],
  ["a gap", {}, [], false, ["sampled", "sampled", "sampled"]],
  [
    "another tool",
    { collector_version: undefined },
    [read("/a")],
    true,
    ["sampled", "not_observed", "not_observed"],
  ],
])("coverage of %s", (_, run, events, isWhole, expected) => {
  const { files_read, lookups, denials } = profileOf(events, run, isWhole).content.coverage;
  expect([files_read, lookups, denials]).toEqual(expected);
});

test("a flood of names costs coverage, and hides no denial or host", () => {
  const flood = Array.from({ length: 900 }, (_, n) => read(`/${n}${"x".repeat(30_000)}`));
  const { content } = profileOf([...flood, denied(read("/key")), seen("net_connect", "a.test:443")]);
  expect(content.files_read.length).toBeLessThan(900);
  expect(content).toMatchObject({ hosts: ["a.test:443"], denials: [{ target: "/key" }] });
  expect(content.coverage).toMatchObject({ files_read: "sampled", hosts: "full", denials: "full" });
});

test("any edit of a profile shows", () => {
  const text = profileText(profileOf([read("/data/half\ud800")], { command: ["\udc00"] }));
  expect(profileFault(JSON.parse(text))).toBeUndefined();
  expect(profileSchema.parse(JSON.parse(text))).toEqual(JSON.parse(text));
  expect(profileFault(JSON.parse(text.replace("/data/", "/other/")))).toMatch(/has the id/);
  expect(profileFault(JSON.parse(text.replace('"worker"', '"other"')))).toMatch(/checksum/);
  expect(profileFault({ ...JSON.parse(text), approved: true })).toMatch(/checksum/);
});

test("a diff counts as new what was added or watched less, and keeps a path on one line", () => {
  const after = profileOf([read("/b\n  - /c")], { policy: { ...RUN.policy, hash: "i" } }, false);
  const changes = diffProfiles(profileOf([read("/a")]).content, after.content);
  expect(diffLines(changes).slice(0, 5)).toEqual([
    "Files read",
    "  + /b\\n  - /c",
    "  - /a",
    "Policy hash",
    "  ~ h, then i",
  ]);
  expect([...new Set(changes.filter(({ is_new }) => is_new).map(({ part }) => part))]).toEqual([
    "files_read",
    "coverage",
  ]);
});

test("lint asks the policy that it is given, and a blind run is not clean", () => {
  const events = [
    denied(read("/home/u/.ssh/key"), "critical"),
    denied(seen("net_connect", "a.test:443")),
    read("/data/a"),
  ];
  const lint = (yaml, profile = profileOf(events)) =>
    lintProfile(profile, resolvePolicy(parsePolicy(`version: 1\n${yaml}`))).map(
      ({ level, target }) => `${level} ${target}`,
    );
  expect(lint("fs_reads: {allowed_prefixes: [/data]}")).toEqual(["error ~/.ssh/key", "warning a.test:443"]);
  expect(lint("network: {allowed_domains: [a.test]}\nfs_reads: {blocked_prefixes: [/data]}")).toEqual([
    "error ~/.ssh/key",
    "warning /data/a",
  ]);
  expect(lint("", profileOf([], {}, false))).toEqual(["warning "]);
});

describe("a job's text stays text", () => {
  const HOSTILE = "/`|<script>[a](b){0}\n# @all\u202e";
  const report = reportOn(
    profileOf([create(HOSTILE), seen("degradation", HOSTILE, { message: HOSTILE })], { command: [HOSTILE] }),
  );

  test("in Markdown", () => {
    const outsideCode = markdownOf(report).replace(/`[^`|\n]*`/g, "");
    expect(outsideCode).not.toMatch(/script|@all|`|\u202e/);
  });
  test("in HTML", () => {
    expect(htmlOf(report)).toContain("&#60;script&#62;");
    expect(htmlOf(report)).not.toMatch(/<script|\u202e|\b(src|href)=/);
  });
  test("in SARIF", () => {
    const log: any = sarifLog(
      "1",
      [{ ruleId: "r", level: "error", message: "[a](b){0}", file: "./a b.json" }],
      String,
      "Help",
    );
    expect(log.runs[0].results[0]).toMatchObject({
      message: { text: "\\[a\\](b){{0}}" },
      locations: [{ physicalLocation: { artifactLocation: { uri: "a%20b.json" } } }],
    });
  });
});

test("a long report fits a pull request's comment, with the denials on top", () => {
  const writes = Array.from({ length: 3000 }, (_, n) =>
    create(`/home/u/job/${n.toString(36)}-${"a".repeat(300)}`),
  );
  const guarded = denied(create("/home/u/job/.git/hooks/x"), "high", "fs_writes.protected_paths");
  const markdown = markdownOf(reportOn(profileOf([...writes, denied(create("/z")), guarded])));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/### File writes\n\n3,000 paths allowed, 1 denied\.\n\n.*\n.*\n\| `\/z`/);
  expect(markdown).toMatch(
    /### Configuration protection\n\n.*1 protected.*\n\n.*\n.*\n\| `\.\/\.git\/hooks\/x`/,
  );
});
