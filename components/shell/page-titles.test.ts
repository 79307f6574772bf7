import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { titleOf } from "./page-titles";

test.each([
  ["/senate/runs", "Runs · Sandbox Audit"],
  ["/senate/runs/import", "Import · Sandbox Audit"],
  ["/senate/runs/42", "Run · Sandbox Audit"],
  ["/senate/analyses/a%2Fb/suggestion", "Suggested policy · Sandbox Audit"],
  ["/senate/runs/42/more", "Sandbox Audit"],
])("%s is titled %s", (pathname, title) => {
  expect(titleOf(pathname)).toBe(title);
});

test("every page below the root has a title of its own", () => {
  const pages = readdirSync("app", { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith("/page.tsx"))
    .map((file) => `/${dirname(file).replace("[id]", "42")}`);
  expect(pages).toContain("/senate/runs/42");
  expect(pages.filter((page) => titleOf(page) === "Sandbox Audit")).toEqual([]);
  expect(new Set(pages.map(titleOf)).size).toBe(pages.length);
});
