import { randomUUID } from "node:crypto";
import { expect } from "@playwright/test";
import { alertOn, expectUsable, test } from "./support/fixtures";

test("dry runs are grouped by cause, and a clean host is ready to enforce", async ({ page, product }) => {
  const ts = new Date().toISOString();
  const key = { seq: 1, ts, kind: "fs_read", severity: "critical", allowed: false, blocked: false };
  for (const user of ["a", "b", undefined]) {
    const run = {
      id: randomUUID(),
      analysis_id: "rollout",
      command: ["job"],
      mode: "dry-run",
      started_at: ts,
    };
    await product.api("sandbox-audit/events", {
      run: {
        ...run,
        finished_at: ts,
        host: `${user ?? "clean"}.test`,
        home: `/home/${user}`,
        labels: { trial: "1" },
      },
      events: user
        ? [{ ...key, path_or_addr: `/home/${user}/.ssh/<b>id`, rule: "fs_reads.blocked_prefixes" }]
        : [],
    });
  }
  await page.setExtraHTTPHeaders(await product.headersOf("reader"));
  await page.goto(`${product.url}/senate/rollout?label=trial%3D1`);
  const rows = (name: string) => page.getByRole("table", { name }).locator("tbody tr");
  await expect(page.getByText("2 of 3 dry runs would have been quarantined.")).toBeVisible();
  await expect(rows("Causes")).toHaveText([/~\/\.ssh\/<b>id.*1 analysis on 2 hosts/]);
  await expect(rows("Causes").getByRole("link").first()).toHaveAttribute("href", /^\/senate\/runs\//);
  await expectUsable(page);

  await rows("Hosts").filter({ hasText: "Ready to enforce" }).getByRole("link").press("Enter");
  await expect(page.getByText("None of 1 dry run would have been quarantined.")).toBeVisible();
  await page.getByRole("button", { name: /Time range/ }).click();
  await page.getByRole("button", { name: "Last hour" }).click();
  await expect(page).toHaveURL(/host=clean\.test.*since=/);
  await page.getByRole("searchbox", { name: "Policy" }).fill("other");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "No dry runs match" })).toBeVisible();
  await page.goto(`${product.url}/senate/rollout?label=trial`);
  await expect(alertOn(page)).toContainText("KEY=VALUE");
});
