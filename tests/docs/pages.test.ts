// What can be checked without running anything. tests/network/manual.test.ts runs the examples.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { blocksOf, cliCommands, FENCED_BLOCK, PAGES } from "../support/manual";

const proseOf = (page: string) => readFileSync(page, "utf8").replace(FENCED_BLOCK, "");

/** As GitHub derives them from the headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each([...PAGES, "CHANGELOG.md", "CONTRIBUTING.md"])("the links in %s resolve", (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  const readme = proseOf("README.md");
  expect(PAGES.filter((page) => !readme.includes(`](${page})`))).toEqual(["README.md"]);
});

test("every YAML example is a valid policy, and every JSON example parses", () => {
  for (const { language, text } of PAGES.flatMap(blocksOf)) {
    if (language === "yaml") expect(() => parsePolicy(text), text).not.toThrow();
    if (language === "json") expect(() => JSON.parse(text), text).not.toThrow();
  }
});

test("every command and flag in an example or in the prose exists", () => {
  const commands = cliCommands();
  const texts = PAGES.flatMap((page) => [
    ...blocksOf(page).flatMap(({ language, text }) => (["sh", "console"].includes(language) ? text : [])),
    ...[...proseOf(page).matchAll(/`(sandbox-audit .*?)`/g)].map(([, text]) => text),
  ]);
  const calls = texts.flatMap((text) => [
    ...text.matchAll(/^(?:\$ |.*[|(] ?|systemd-run .* )?sandbox-audit (.*?)(?= -- | [#|]|$)/gm),
  ]);
  expect(calls.length).toBeGreaterThan(50);
  for (const [line, call] of calls) {
    const words = call.split(" ");
    const command = commands.get(words[0]) ?? commands.get(words.slice(0, 2).join(" "));
    expect(command, line).toBeDefined();
    const known = command!.options.map(({ long }) => long);
    expect(
      words.filter((word) => word.startsWith("--") && !known.includes(word)),
      line,
    ).toEqual([]);
  }
});
