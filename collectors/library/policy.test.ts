import { describe, expect, test } from "vitest";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { parsePolicy, PolicyError, presetPolicy, QuestionError } from ".";

describe("the library's policies", () => {
  test.each([
    ["ci", "connect", "https://pypi.org/simple", { allowed: true, target: "pypi.org:443" }],
    ["default", "connect", "pypi.org", { allowed: false, quarantines: false }],
    ["default", "connect", "pastebin.com", { allowed: false, severity: "critical", quarantines: true }],
    // The current folder has a file of this name.
    ["default", "connect", "package.json", { allowed: false, target: "package.json:443" }],
    ["default", "connect", "unix:/nonexistent/socket", { target: "/nonexistent/socket" }],
    [
      "default",
      "write",
      "/etc/nonexistent",
      { allowed: false, rule: "fs_writes.blocked_prefixes", entry: "/etc" },
    ],
  ] as const)("%s: %s %s", (preset, action, target, verdict) => {
    expect(presetPolicy(preset).judge(action, target)).toMatchObject(verdict);
  });

  test("the scratch folder decides where a job may write", () => {
    const [policy, scratch] = [presetPolicy("default"), temporaryFolder()];
    expect(policy.judge("write", `${scratch}/out`).allowed).toBe(false);
    expect(policy.judge("write", `${scratch}/out`, { scratch }).allowed).toBe(true);
  });

  test("bad input is refused with its cause", () => {
    const policy = presetPolicy("default");
    expect(() => parsePolicy("version: 1\nnetwrk: {}")).toThrow(/line 2: .*Did you mean "network"/);
    expect(() => presetPolicy("nope" as any)).toThrow(PolicyError);
    expect(() => parsePolicy(Buffer.from("version: 1") as any)).toThrow(/utf8/);
    expect(() => policy.judge("connect", "/run/socket")).toThrow(/unix:PATH/);
    expect(() => policy.judge("delete" as any, "/data")).toThrow(QuestionError);
    expect(() => policy.judge("read", "")).toThrow(QuestionError);
  });
});
