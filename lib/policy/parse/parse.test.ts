import fc from "fast-check";
import { stringify } from "yaml";
import { describe, expect, test } from "vitest";
import * as z from "zod/mini";
import { PRESETS } from "../presets";
import { decodePolicyBytes } from "./decode";
import { parsePolicy, PolicyError } from "./parse";
import { policySchema } from "./schema";

const CLEAN = `version: 1
extends: default # a comment, café
fs_reads:
  blocked_prefixes: [~/.ssh, /data/private]
fs_writes:
  blocked_prefixes: [~/.ssh, /data/private]
  protected_paths: [.git/hooks]
network:
  mode: allowlist
  allowed_domains: [good.test, "*.files.test"]
  allowed_addresses: ["127.0.0.1:5432"]
  allowed_ports: [443]
process_limits: { max_depth: 4 }
quarantine_at: high
`;

const EXPECTED = {
  version: 1,
  extends: "default",
  fs_reads: { blocked_prefixes: ["~/.ssh", "/data/private"] },
  fs_writes: { blocked_prefixes: ["~/.ssh", "/data/private"], protected_paths: [".git/hooks"] },
  network: {
    mode: "allowlist",
    allowed_domains: ["good.test", "*.files.test"],
    allowed_addresses: ["127.0.0.1:5432"],
    allowed_ports: [443],
  },
  process_limits: { max_depth: 4 },
  quarantine_at: "high",
};

function issuesOf(read) {
  try {
    read();
  } catch (error) {
    if (error instanceof PolicyError) return error.issues;
    throw error;
  }
  throw new Error("The policy was accepted.");
}

describe("a policy as people save it gives the clean file's result", () => {
  const BLOCKED = "[~/.ssh, /data/private]";
  test.each([
    ["as it is", CLEAN],
    ["a BOM", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["tabs after colons", CLEAN.replaceAll(": ", ":\t")],
    ["document markers", `---\n${CLEAN}...\n`],
    ["trailing and doubled slashes", CLEAN.replaceAll("/data/private", "/data//./private/")],
    ["a scheme before a domain", CLEAN.replace("good.test", "https://GOOD.test./")],
    ["quoted numbers", CLEAN.replace("443", '"443"').replace("version: 1", 'version: "1"')],
    ["letter case", CLEAN.replace("high", "High").replace("allowlist", "ALLOWLIST")],
    ["one value for a list", CLEAN.replace("[443]", "443").replace("[.git/hooks]", ".git/hooks")],
    ["an anchor", CLEAN.replace(BLOCKED, "&b [~/.ssh,/data/private]").replace(BLOCKED, "*b")],
    ["a merge key", CLEAN.replace("fs_reads:", "fs_reads: &r").replace(/(fs_writes:\n).*/, "$1  <<: *r")],
    [
      "empty values",
      `${CLEAN}processes:\nenvironment: null\n`.replace("network:", "network:\n  blocked_domains:"),
    ],
    ["an empty list item", CLEAN.replace("[443]", "\n    - 443\n    -")],
    ["JSON", JSON.stringify(EXPECTED, null, "\t")],
  ])("%s", (_name, text) => {
    expect(parsePolicy(text)).toStrictEqual(EXPECTED);
  });

  test.each([
    ["UTF-8 with a BOM", Buffer.from(`\uFEFF${CLEAN}`)],
    ["UTF-16LE with a BOM", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
    ["UTF-16BE with a BOM", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
    ["UTF-16LE", Buffer.from(CLEAN, "utf16le")],
    ["UTF-16BE", Buffer.from(CLEAN, "utf16le").swap16()],
  ])("%s", (_name, bytes) => {
    expect(decodePolicyBytes(bytes)).toBe(CLEAN);
  });
});

test.each([
  ["fs_reads", "blocked_prefixes", "~", "~"],
  ["fs_reads", "blocked_prefixes", "~/", "~"],
  ["fs_reads", "blocked_prefixes", "//", "/"],
  ["fs_reads", "blocked_prefixes", "./out/", "./out"],
  ["fs_reads", "blocked_prefixes", '"/data/Smith, J"', "/data/Smith, J"],
  ["fs_reads", "blocked_prefixes", "/data/My Files", "/data/My Files"],
  ["fs_writes", "protected_paths", ".git/modules/*/hooks/", ".git/modules/*/hooks"],
  ["network", "blocked_domains", "BÜCHER.test", "xn--bcher-kva.test"],
  ["network", "allowed_addresses", "10.0.0.0/8:443", "10.0.0.0/8:443"],
  ["network", "allowed_addresses", '"[0:0::1]:5432"', "[::1]:5432"],
  ["network", "allowed_addresses", "FD00::/8", "fd00::/8"],
  ["network", "allowed_ports", "0443", 443],
  ["network", "allowed_unix_sockets", '"@bus"', "@bus"],
  ["processes", "blocked_programs", "yes", "yes"],
  ["processes", "blocked_programs", "true", "true"],
])("%s.%s reads %s as %s", (section, key, written, normal) => {
  expect(parsePolicy(`version: 1\n${section}:\n  ${key}:\n    - ${written}`)[section][key]).toEqual([normal]);
});

test.each([
  ["netwrok:\n  mode: open", 2, 'Unknown key "netwrok". Did you mean "network"?'],
  ["Network:", 2, 'Did you mean "network"?'],
  ["network:\n  mode: open\n  alowed_domains:", 4, 'Did you mean "allowed_domains"?'],
  ["network:\nmode: open", 3, "It belongs under network"],
  ["__proto__: {a: b}", 2, 'Unknown key "__proto__"'],
  ["network:\n\tmode: open", 3, "indented with a tab"],
  ["network:\n\u00A0\u00A0mode: open", 3, "special space"],
  ["network: open", 2, 'network: must hold keys such as mode, not "open"'],
  ["network:\nnetwork:", 3, "appears twice"],
  ["---\nversion: 1", 2, "second YAML document"],
  ["quarantine_at: hihg", 2, 'Did you mean "high"?'],
  ["quarantine_at: [high]", 2, "must be one value, not a list"],
  ["network:\n  allowed_domains:\n    - *.good.test", 4, 'needs quotes: "*.good.test"'],
  ["network:\n  allowed_domains:\n    - a.test\n    - good.test/simple", 5, "has a path"],
  ["network:\n  allowed_domains: good.test:8443", 3, "has a port"],
  ["network:\n  allowed_domains: 10.0.0.1", 3, "is an address"],
  ["network:\n  allowed_addresses: 010.0.0.1", 3, "is not an IP address"],
  ["network:\n  allowed_addresses: 10.0.0.0/33", 3, "from 0 to 32"],
  ["network:\n  allowed_ports: [80, 70000]", 3, "from 1 to 65535"],
  ["process_limits: { max_fanout: 1.000 }", 2, "whole number"],
  ["fs_reads:\n  blocked_prefixes: ~", 3, "Write [~] for HOME"],
  ["fs_reads:\n  blocked_prefixes: /a, /b", 3, "several values"],
  ["fs_reads:\n  blocked_prefixes:\n    - /a\n      - /b", 4, "several values"],
  ["fs_reads:\n  blocked_prefixes: [secrets]", 3, "must start with /"],
  ["fs_reads:\n  blocked_prefixes: [/data/a?]", 3, "wildcards are"],
  ["fs_reads:\n  blocked_prefixes: [/data/**.key]", 3, "** within a name"],
  ["environment:\n  pass: [A=b]", 3, "no value"],
  ["fs_reads:\n  blocked_prefixes: [/a/../b]", 3, "has a .."],
  ["fs_reads:\n  blocked_prefixes: [/home/$USER]", 3, "variable"],
  ['fs_reads:\n  blocked_prefixes: [""]', 3, "is empty"],
  ["fs_reads:\n  blocked_prefixes: [/da\u200Bta]", 3, "\\u{200b}"],
  ["fs_reads:\n  blocked_prefixes:\n    - !/data", 4, "YAML tag"],
  ["fs_writes:\n  protected_paths: [“.env”]", 3, "curly quotes"],
  ["fs_reads: &a\n  blocked_prefixes: *a", 3, "no anchor"],
  ["processes:\n  blocked_programs: rm -rf", 3, "no arguments"],
])("%j is refused on line %i", (text, line, cause) => {
  expect(issuesOf(() => parsePolicy(`version: 1\n${text}\n`))).toMatchObject([
    { line, message: expect.stringContaining(cause) },
  ]);
});

const BOMB = [..."bcdefghijkl"].map((name, i) => `${name}: &${name} [${`*${"abcdefghijk"[i]},`.repeat(9)}]`);

test.each([
  ["nothing", "", "empty"],
  ["only comments", "# version: 1\n", "empty"],
  ["a Markdown block", "```yaml\nversion: 1\n```\n", "code fence"],
  ["no version", "extends: ci", "version is missing"],
  ["a later version", "version: 2", "not a version"],
  ["a list", "- version: 1", "keys with values"],
  ["over 1 MB", `version: 1\n#${"é".repeat(600_000)}`, "larger than 1 MB"],
  ["an alias bomb", ["a: &a [x]", ...BOMB].join("\n"), "aliases are expanded"],
  ["deep nesting", `version: ${"[".repeat(500_000)}`, "nested too deeply"],
  ["deep nesting of keys", `version: ${"{a: ".repeat(20_000)}${"}".repeat(20_000)}`, "nested too deeply"],
])("%s is refused", (_name, text, cause) => {
  expect(issuesOf(() => parsePolicy(text))[0].message).toContain(cause);
});

test("every fault is listed, in the file's order, with its column", () => {
  const issues = issuesOf(() => parsePolicy("quarantine_at: soon\nversion: 1\nnetwork: { mdoe: open }"));
  expect(issues.map(({ line, column }) => [line, column])).toEqual([
    [1, 16],
    [3, 12],
  ]);
});

test("a legacy encoding is refused on its line", () => {
  expect(issuesOf(() => decodePolicyBytes(Buffer.from(CLEAN, "latin1")))).toMatchObject([
    { line: 2, message: expect.stringContaining("UTF-8") },
  ]);
});

test.each(Object.entries(PRESETS))("the %s preset is in normal form", (_name, preset) => {
  expect(parsePolicy(stringify(preset))).toEqual(preset);
});

test("a mangled policy is either refused with a line or read into a stable normal form", () => {
  const junk = fc.string({ unit: fc.constantFrom(..."\n\t :-[]{}*&!\"'#|>?,~./<a1") });
  const property = fc.property(fc.nat(CLEAN.length), fc.nat(8), junk, (at, cut, added) => {
    const text = CLEAN.slice(0, at) + added + CLEAN.slice(at + cut);
    let document;
    try {
      document = parsePolicy(text);
    } catch (error) {
      expect(error).toBeInstanceOf(PolicyError);
      expect(error.issues[0].line).toBeLessThanOrEqual(text.split("\n").length);
      return;
    }
    expect(parsePolicy(JSON.stringify(document))).toEqual(document);
  });
  fc.assert(property, { numRuns: 2000, seed: 1 });
});

test("the schema can be published as JSON Schema", () => {
  expect(z.toJSONSchema(policySchema)).toMatchObject({
    required: ["version"],
    additionalProperties: false,
    properties: {
      network: { properties: { allowed_ports: { items: { type: "integer", maximum: 65535 } } } },
    },
  });
});
