import { expect, test } from "vitest";
import type { Attempt } from "../attempt";
import { plainContext } from "../context";
import { ASK_KINDS, type PolicyDocument } from "../document";
import { attemptOf } from "../recorded/recorded";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const under = (more: Partial<PolicyDocument>) =>
  new Evaluator(resolvePolicy({ version: 1, ...more }), plainContext("/home/user", "/scratch"));
const asking = { approvals: { ask: [...ASK_KINDS] } };
const read = (path: string): Attempt => ({ kind: "fs_read", op: "read", path, exists: true });
const write = (path: string, op = "write"): any => ({ kind: "fs_write", op, path, exists: true });
const connect = (more: object): any => ({ kind: "net_connect", protocol: "tcp", port: 443, ...more });

test.each<[Attempt, string | undefined]>([
  [read("/data/a"), "read"],
  [write("/data/a"), "write"],
  [{ kind: "process_exec", path: "/opt/tool/run" }, "program"],
  [connect({ host: "far.test" }), "host"],
  [connect({ address: "10.0.0.5" }), "host"],
  [read("/scratch/a"), undefined],
  [read("/home/user/.ssh/id_ed25519"), undefined],
  [read("/home/user/.netrc"), undefined],
  [read("/dev/sda"), undefined],
  [write("/etc/hosts"), undefined],
  [write("/home/user/.bashrc"), undefined],
  [write("/proc/sys/kernel/core_pattern"), undefined],
  [write("/data/link", "symlink"), undefined],
  [{ kind: "process_exec", path: "/opt/tool/sudo" }, undefined],
  [connect({ host: "pastebin.com" }), undefined],
  [connect({ address: "169.254.169.254" }), undefined],
  [connect({ address: "fd00:ec2::254" }), undefined],
  [connect({ address: "127.0.0.1", listener: "none" }), undefined],
  [connect({ host: "far.test", protocol: "udp" }), undefined],
])("%j is asked about as %s, and a yes counts only then", (attempt, kind) => {
  const evaluator = under(asking);
  const decision = evaluator.judge(attempt);
  expect(evaluator.askKind(attempt, decision)).toBe(kind);
  const approved = evaluator.judge({ ...attempt, isApproved: true, isAddressApproved: true } as Attempt);
  expect(approved.rule).toBe(kind ? "approval" : decision.rule);
});

test("a yes to a name is none to the internal address that it leads to", () => {
  expect(
    under(asking).judge(connect({ host: "far.test", address: "10.0.0.5", isApproved: true })).allowed,
  ).toBe(false);
  expect(
    under(asking).judge(connect({ host: "far.test", address: "93.184.216.34", isApproved: true })).allowed,
  ).toBe(true);
});

test("a replay keeps a reviewer's yes only under a policy that would ask again", () => {
  const attempt = attemptOf({ kind: "fs_read", path_or_addr: "/data/a", rule: "approval" })!;
  const drafts = [asking, {}, { ...asking, quarantine_at: "medium" as const }];
  expect(drafts.map((draft) => under(draft).judge(attempt).allowed)).toEqual([true, false, false]);
});
