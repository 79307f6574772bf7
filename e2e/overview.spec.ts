import { randomUUID } from "node:crypto";
import { expect } from "@playwright/test";
import { createAdmin, eventRows, expectUsable, test } from "./support/fixtures";
import { region } from "./support/reviews";

test("the overview's figures agree with what ran, and lead to their rows", async ({ fresh, page }) => {
  await fresh.start();
  await createAdmin(page, fresh.setupLink);
  for (const analysis of ["mistaken", "real", "waiting"]) await fresh.quarantine(analysis);
  for (const [analysis, verdict] of [
    ["mistaken", "false_positive"],
    ["real", "confirmed"],
  ]) {
    const [{ id }] = (await fresh.api(`reviews?analysis_id=${analysis}`)).reviews;
    await fresh.api(`reviews/${id}/verdict`, { verdict });
  }
  await fresh.run("fine", "true");
  const started_at = new Date(Date.now() - 3 * 86_400_000).toISOString();
  const run = {
    id: randomUUID(),
    analysis_id: "earlier",
    command: ["true"],
    host: "other",
    mode: "enforce",
    started_at,
  };
  await fresh.api("sandbox-audit/events", {
    run: { ...run, finished_at: started_at, outcome: "timed_out" },
    events: [],
  });

  const follow = async (name: string) => {
    await page.goto(`${fresh.url}/senate/overview`);
    await page.getByRole("link", { name }).click();
  };
  await page.getByRole("link", { name: "Overview" }).click();
  for (const name of [
    "Runs: 5",
    "Open tasks: 1",
    "Verdicts: 2",
    "Completed 1",
    `${started_at.slice(0, 10)}: 1 run, 1 timed out`,
  ])
    await expect(page.getByRole("link", { name })).toBeVisible();
  await expect(region(page, "Noisiest targets")).toContainText(/id_ed25519.*3 attempts in 3 runs/);
  await expectUsable(page);

  await follow("Stopped by policy 3");
  await expect(page).toHaveURL(/runs\?.*status=stopped/);
  await expect(page.locator("tbody tr")).toHaveCount(3);
  await follow("False positives: 50%");
  await expect(page.getByRole("main")).toContainText("mistaken");
  await expect(page.getByRole("main")).not.toContainText("real");
  await follow("fs_reads.blocked_prefixes");
  await expect(eventRows(page)).toHaveCount(3);
});
