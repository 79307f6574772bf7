import { expect, test } from "vitest";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy } from "../resolve";
import { weakenings } from "./weakenings";

const policy = (yaml: string) => resolvePolicy(parsePolicy(`version: 1\n${yaml}`));

test.for([
  ["", "rollout: { mode: dry-run, enforce: { labels: [a=b] } }", "rollout.mode goes from enforce to dry-run"],
  ["", "rollout: { dry_run: { hosts: [a, b] } }", "rollout.dry_run.hosts gains 2 entries"],
  ["", "network: { allowed_domains: [a.test] }", "network.allowed_domains gains 1 entry"],
  ["", "network: { mode: open }", "network.mode goes from allowlist to open"],
  ["", "quarantine_at: critical", "quarantine_at goes from high to critical"],
  ["", "severity_rules: { low: { paths: [~/.ssh/a] } }", "severity_rules rates 1 entry of its paths lower"],
  [
    "severity_rules: { critical: { paths: [/a] } }",
    "severity_rules: { high: { paths: [/a] } }",
    "severity_rules rates 1 entry of its paths lower",
  ],
  ["", "environment: { home: real }", "environment.home goes from private to real"],
  ["", "records: { entry_script: false }", "records.entry_script goes from true to false"],
  [
    "extends: none\nnetwork: { allowed_ports: [443] }",
    "extends: none",
    "network.allowed_ports gains 1 entry",
  ],
  ["fs_reads: { blocked_prefixes: [/a] }", "", "fs_reads.blocked_prefixes loses 1 entry"],
  ["process_limits: { max_fanout: 9 }", "", "process_limits.max_fanout goes from 9 to none"],
  ["capabilities: { http: deny }", "", "capabilities.http goes from deny to allow"],
])("from %j to %j, %s, and the reverse weakens nothing", ([before, after, says]) => {
  expect(weakenings(policy(before), policy(after))).toEqual([says]);
  expect(weakenings(policy(after), policy(before))).toEqual([]);
});
