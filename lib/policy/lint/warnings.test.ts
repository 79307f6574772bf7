import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { PRESET_NAMES } from "../document";
import { presetYaml } from "../names";
import { parsePolicy } from "../parse/parse";
import { PRESETS } from "../presets";
import { policyWarnings } from "./warnings";

const warningsOf = (text) => policyWarnings(`version: 1\n${text}\n`);
const reads = (lists) => `fs_reads: { ${lists} }`;
const writes = (lists) => `fs_writes: { ${lists} }`;
const network = (lists) => `network: { ${lists} }`;

test.for([
  [
    reads("allowed_prefixes: [~/.ssh/config]"),
    "shadowed",
    '"~/.ssh" in fs_reads.blocked_prefixes (the default',
  ],
  [reads("allowed_prefixes: [/data, /data/a]"), "shadowed", "already covered"],
  [
    reads("blocked_prefixes: [/a, /a/b]"),
    "shadowed",
    'covered by "/a" in fs_reads.blocked_prefixes (line 2)',
  ],
  [reads("blocked_prefixes: [/a, /a/]"), "shadowed", "already listed on line 2"],
  [writes("allowed_prefixes: [/a/b], blocked_prefixes: [/a]"), "shadowed", "narrow the block"],
  [writes("allowed_prefixes: [/etc/app]"), "shadowed", "approved exception"],
  [writes("allowed_prefixes: [./.git/hooks]"), "shadowed", "fs_writes.protected_paths"],
  [writes("allowed_prefixes: [./out]"), "shadowed", "the scratch folder"],
  [network("allowed_domains: [a.pastebin.com]"), "shadowed", "blocks all of it"],
  [network('allowed_domains: ["*.a.test"], blocked_domains: [a.test]'), "shadowed", "blocks all of it"],
  [network('allowed_domains: ["*.a.test", "*.b.a.test"]'), "shadowed", '"*.b.a.test" is already covered'],
  [network('blocked_domains: ["*.a.test", a.test]'), "shadowed", '"*.a.test" is already covered'],
  [
    network('allowed_addresses: ["10.1.0.0/16:80"], blocked_addresses: [10.0.0.0/8]'),
    "shadowed",
    "blocks all",
  ],
  [network('allowed_addresses: ["10.0.0.1:80", 10.0.0.0/24]'), "shadowed", '"10.0.0.1:80" is already'],
  [network("mode: closed, allowed_domains: [a.test, a.test]"), "shadowed", "while network.mode is closed"],
  [network("mode: blocklist, allowed_ports: [22]"), "shadowed", "while network.mode is blocklist"],
  [network("allowed_ports: [5432]"), "shadowed", "no domain is allowed"],
  ["processes: { blocked_programs: [/usr/bin/sudo] }", "shadowed", 'covered by "sudo"'],
  [writes("allowed_prefixes: [/]"), "too_broad", "write anywhere"],
  [writes("allowed_prefixes: [~]"), "too_broad", "whole home"],
  [writes("allowed_prefixes: [/home/ann]"), "too_broad", "whole home"],
  [writes("allowed_prefixes: [/usr/local/bin]"), "too_broad", "system folder"],
  [writes("allowed_prefixes: [/var/spool/cron]"), "too_broad", "system folder"],
  [writes("allowed_prefixes: [/proc/sys/kernel]"), "too_broad", "kernel's settings"],
  [writes("allowed_prefixes: [~/.config]"), "too_broad", "session"],
  [writes("allowed_prefixes: [/home/ann/.config/autostart]"), "too_broad", "session"],
  [reads("allowed_prefixes: [/dev/nbd0]"), "too_broad", "raw disks"],
  [network("allowed_unix_sockets: [/run/user/1000/bus]"), "too_broad", "outside the sandbox"],
  [reads("allowed_prefixes: [/dev]"), "too_broad", "raw disks"],
  [reads("allowed_prefixes: [/]"), "too_broad", "every file"],
  [reads('allowed_prefixes: ["~"]'), "too_broad", "a whole home"],
  [network("mode: open"), "too_broad", "any public host"],
  [network('allowed_domains: ["*.com"]'), "too_broad", "anyone can register"],
  [network('allowed_domains: ["*.co.uk"]'), "too_broad", "anyone can register"],
  [network('allowed_domains: ["*.github.io"]'), "too_broad", "anyone can register"],
  [network("allowed_addresses: [0.0.0.0/0]"), "too_broad", "large part"],
  [network('allowed_addresses: ["[::/0]:443"]'), "too_broad", "large part"],
  [network("allowed_addresses: [169.254.0.0/16]"), "too_broad", "credentials"],
  [network("allowed_unix_sockets: [/run/docker.sock]"), "too_broad", "outside the sandbox"],
  ["severity_rules: { critical: { paths: [/usr/share] } }", "never_denied", "may be read. "],
  ["severity_rules: { high: { paths: [./out] } }", "never_denied", "may be read and written"],
  ["severity_rules: { high: { domains: [pypi.org] } }\nextends: ci", "never_denied", "blocked_domains"],
])("%s is %s", ([text, kind, words]) => {
  expect(warningsOf(text)).toMatchObject([{ line: 2, kind, message: expect.stringContaining(words) }]);
});

test.for([
  reads(
    "allowed_prefixes: [/data, /dev/nvidia0, /srv/*.csv], blocked_prefixes: [~/.ssh, /data/a, /data/ab, ./**/.env*]",
  ),
  writes("allowed_prefixes: [/data, ~/out, /var/lib/app], blocked_prefixes: [/data/raw]"),
  network('allowed_domains: [a.test, "*.a.test", "*.corp.co.uk"], blocked_domains: [b.a.test]'),
  network('allowed_domains: [a.test], blocked_domains: ["*.a.test"]'),
  network('allowed_addresses: [10.0.0.0/8], blocked_addresses: [10.0.0.0/16, "10.0.0.0/8:22"]'),
  `${reads("blocked_prefixes: [/data/keys]")}\nseverity_rules: { high: { paths: [/data], domains: [a.test] } }`,
  "not: a policy",
])("%s has none", (text) => {
  expect(warningsOf(text)).toEqual([]);
});

test("presets, examples and the manual's policies have none", () => {
  const filesIn = (folder, ending) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(ending))
      .map((name) => readFileSync(`${folder}/${name}`, "utf8"));
  const inManual = filesIn("docs", ".md").flatMap(
    (page) => page.match(/(?<=```yaml\n)version: 1[^`]*/g) ?? [],
  );
  expect(inManual.length).toBeGreaterThan(1);
  const presets = PRESET_NAMES.flatMap((name) => [presetYaml(name), stringify(PRESETS[name])]);
  for (const yaml of [...presets, ...filesIn("examples", ".yaml"), ...inManual]) {
    parsePolicy(yaml);
    expect(policyWarnings(yaml)).toEqual([]);
  }
});

test("each of thousands of entries is warned of on its own line", () => {
  const entries = Array.from({ length: 3000 }, (_, index) => `    - ./data/${index}\r\n`);
  const warnings = policyWarnings(
    `\uFEFFversion: 1\r\nfs_reads:\r\n  allowed_prefixes:\r\n${entries.join("")}`,
  );
  expect(warnings.map(({ line, column }) => [line, column])).toEqual(
    entries.map((_, index) => [index + 4, 7]),
  );
});
