import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { expectUsable, test } from "./support/fixtures";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const editorOf = (page: Page) => page.getByRole("textbox", { name: "Policy YAML" });
const saveButton = (page: Page) => page.getByRole("button", { name: "Review and save" });
const asWindowsSavesIt = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

async function retypeLine(page: Page, holding: string, text: string) {
  await editorOf(page).locator(".cm-line", { hasText: holding }).click();
  for (const key of ["End", "Shift+Home"]) await page.keyboard.press(key);
  await page.keyboard.insertText(text);
}

test("an admin fixes a typo, sees what the draft breaks, meets a conflict, and rolls back", async ({
  signedInAs,
  product,
}) => {
  const first =
    "# Nightly reports\nversion:   1 # spaced\nquarantine_at: high\nfs_reads:\n  allowed_prefixes: ~/finance\n  # to do\n";
  const put = (text: string, base_version: number, note: string) =>
    product.api("policies/reports", { yaml: asWindowsSavesIt(text), base_version, note }, "PUT");
  await put(first, 0, "<b>First</b>");
  const ledger = join(product.home, "finance", "ledger.csv");
  mkdirSync(join(product.home, "finance"));
  writeFileSync(ledger, "decoy");
  const run = await product.runUnder("reports", "nightly-report", 'cat "$1"', ledger);
  expect(run.status, run.stderr).toBe(0);

  const page = await signedInAs("admin");
  await page.goto(`${product.url}/senate/policies`);
  await page.getByRole("link", { name: "reports" }).click();
  await expect(saveButton(page)).toBeDisabled();

  await retypeLine(page, "to do", "blocked_prefixs: [~/finance]");
  await expect(page.getByRole("list", { name: "Errors and warnings" })).toContainText(
    /Line 6.*Did you mean "blocked_prefixes"/,
  );
  await expect(page.locator(".cm-line").nth(5).locator(".cm-lintRange-error")).toHaveText("blocked_prefixs");
  await expect(saveButton(page)).toBeDisabled();
  await expectUsable(page);

  await retypeLine(
    page,
    "blocked_prefixs",
    "blocked_prefixes: [~/finance]\nseverity_rules: { high: { paths: ~/finance } }\n# end",
  );
  await page.getByLabel("Path or host").fill(ledger);
  await expect(page.getByRole("region", { name: "Explain" })).toContainText(
    "fs_reads.blocked_prefixes (line 6)",
  );
  await expect(page.locator(".cm-citedLine")).toHaveText([/blocked_prefixes/, /severity_rules/]);

  const asked: string[] = [];
  page.once("dialog", (dialog) => (asked.push(dialog.message()), dialog.dismiss()));
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  expect(asked).toEqual([expect.stringContaining("not saved")]);

  await saveButton(page).click();
  const broken = page.getByRole("dialog").getByRole("list", { name: "Would have been quarantined" });
  await expect(broken).toContainText("~/finance/ledger.csv");
  await expect(broken.getByRole("link", { name: "nightly-report" })).toHaveAttribute(
    "href",
    new URL(run.link!).pathname,
  );
  await expectUsable(page);

  await put(first.replace("Nightly", "Weekly"), 1, "Renamed");
  await press(page, "Save version 2");
  const conflict = page.getByRole("region", { name: "Conflict" });
  await expect(conflict).toContainText("SANDBOX_AUDIT_ADMIN_TOKEN saved version 2");
  await expect(conflict.locator(".cm-changedLine")).toHaveText(["# Nightly reports", "# Weekly reports"]);
  await press(page, "Merge into my draft");
  await saveButton(page).click();
  await page.getByLabel("Note").fill("Keep jobs out of finance");
  await press(page, "Save version 3");
  await expect(page.getByText("Saved as version 3.")).toBeVisible();
  const merged = first
    .replace("Nightly", "Weekly")
    .replace(
      "# to do",
      "blocked_prefixes: [~/finance]\nseverity_rules: { high: { paths: ~/finance } }\n# end",
    );
  expect(await product.api("policies/reports")).toMatchObject({
    yaml: asWindowsSavesIt(merged),
    author: "Test admin",
    note: "Keep jobs out of finance",
  });

  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByRole("table", { name: "Versions" })).toContainText("<b>First</b>");
  await page.getByLabel("From").selectOption("1");
  await press(page, "Compare");
  await expect(page.getByRole("textbox", { name: "Version 1" }).locator(".cm-changedLine")).toHaveText([
    /Nightly/,
    /to do/,
  ]);
  await expectUsable(page);
  await press(page, "Roll back to version 1");
  await page.getByLabel("I mean to weaken it").check();
  await press(page, "Save version 4");
  await expect(page.getByRole("row", { name: /Version 4/ })).toContainText("In use");
  expect((await product.api("policies/reports")).yaml).toBe(asWindowsSavesIt(first));
});

test("a suggestion becomes a policy, and a reader can only ask about it", async ({ signedInAs, product }) => {
  const page = await signedInAs("admin");
  await page.goto(`${product.url}/senate/policies`);
  for (const { id } of (await product.api("users")).users) {
    const key = `sandbox-audit.draft ${id} suggested policy`;
    await page.evaluate((key) => localStorage.setItem(key, "# Suggested\nversion: 1\n"), key);
  }
  await page.goto(`${product.url}/senate/policies?new=not/a/name`);
  await page.getByRole("textbox", { name: "Name" }).fill("learnt");
  await press(page, "Continue");
  await expect(editorOf(page)).toContainText("# Suggested");

  await editorOf(page).press("Control+End");
  for (const [typed, offered] of [
    ["netw", "network"],
    ["mod", "mode"],
    ["clo", "closed"],
  ] as const) {
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: offered, exact: true }).click();
  }
  await page.keyboard.press("Tab");
  await expect(editorOf(page)).not.toBeFocused();
  // The editor can still move under the pointer, as the notices above it settle.
  await expect(async () => {
    await page.mouse.move(0, 0);
    await editorOf(page).getByText("mode").hover();
    await expect(page.locator(".cm-keyHelp")).toContainText("One of: allowlist, blocklist, open, closed", {
      timeout: 3000,
    });
  }).toPass();

  await page.getByRole("link", { name: "What the presets hold" }).click();
  await expect(page.getByRole("textbox", { name: "The default preset" })).toContainText("~/.ssh");
  await page.goBack();
  await saveButton(page).click();
  await press(page, "Save version 1");
  await expect(page).toHaveURL(/policies\/learnt$/);
  expect((await product.api("policies/learnt")).yaml).toBe(
    "# Suggested\nversion: 1\nnetwork:\n  mode: closed",
  );

  const reader = await signedInAs("reader");
  await reader.goto(`${product.url}/senate/policies`);
  await expectUsable(reader);
  await reader.getByRole("link", { name: "learnt" }).click();
  await editorOf(reader).pressSequentially("zzz");
  await reader.getByLabel("Path or host").fill("pypi.test");
  await expect(reader.locator(".cm-citedLine")).toHaveText("mode: closed");
  await expect(editorOf(reader)).not.toContainText("zzz");
  await expect(saveButton(reader)).toBeHidden();
});
