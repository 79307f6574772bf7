import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatGitConfig, parseGitConfig } from "./config-file";

function byGit(text: string) {
  const { status, stdout } = spawnSync("git", ["config", "--file", "-", "--list", "-z"], {
    input: text,
    encoding: "utf8",
  });
  const settings = stdout
    .split("\0")
    .slice(0, -1)
    .map((entry) => entry.split(/\n(.*)/s));
  return status === 0 ? settings.map(([key, value]) => ({ key, value })) : undefined;
}

const piece = fc.constantFrom(
  ...["[core]", '[Remote "Or\\"igin"]', "[a.B]", '[a ""]', "\n", "\n", "\r\n", "\nkey = ", "\nFlag", "k=v"],
  ...['"', " ", "# c", ";", "\\\n", "\\n", "\\q", "é", "=", "[", "]"],
);

test("a file means what it means to git, and is refused when git refuses it", () => {
  const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
    const text = `[first]\n${pieces.join("")}`;
    const settings = parseGitConfig(text);
    expect(settings).toEqual(byGit(text));
    if (settings) expect(parseGitConfig(formatGitConfig(settings))).toEqual(settings);
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});
