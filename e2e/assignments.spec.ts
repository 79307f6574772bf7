import { expect } from "@playwright/test";
import { createAdmin, expectUsable, test } from "./support/fixtures";

test("an admin assigns a policy to a label, and only that label's jobs get it", async ({ fresh, page }) => {
  await fresh.start();
  await createAdmin(page, fresh.setupLink);
  const yaml = "version: 1\nprocesses: { blocked_programs: [id] }\n";
  await fresh.api("policies/strict", { yaml, base_version: 0 }, "PUT");
  let runs = 0;
  const job = (...flags: string[]) =>
    fresh.collect(["--analysis-id", `job-${runs++}`, ...flags], {}, "id", []);
  const DATA = ["--label", "team=data"];
  for (const flags of [DATA, ["--label", "team=web"], [...DATA, "--policy", "ci"]])
    expect((await job(...flags)).status).toBe(0);

  await page.getByRole("link", { name: "Policies" }).click();
  await page.getByRole("link", { name: "Assignments" }).click();
  await page.getByRole("button", { name: "Assign a policy" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Assign", exact: true }).click();
  await expect(dialog).toContainText("needs a label or a host");
  await dialog.getByLabel("Label").fill(" team=data ");
  await dialog.getByLabel("Policy").selectOption("strict");
  await dialog.getByRole("button", { name: "Preview on stored runs" }).click();
  await expect(dialog).toContainText("processes.blocked_programs");
  await expectUsable(page);
  const change = { label: "team=data", policy: "strict" };
  expect(await fresh.api("assignments/preview", change)).toMatchObject({ runs: 1, newly_denied: 1 });
  await dialog.getByRole("button", { name: "Assign", exact: true }).click();
  await expect(page.getByRole("table", { name: "Assignments" })).toContainText("label team=data");
  await page.getByLabel("Its labels").fill("stage=prod, team=data");
  await page.getByRole("button", { name: "Check" }).click();
  await expect(page.getByText("It gets strict, by its label team=data.")).toBeVisible();
  await expectUsable(page);

  const assigned = await job(...DATA);
  expect(assigned.stdout).toBe("");
  for (const flags of [[], ["--label", "team=web"], [...DATA, "--policy", "default"]])
    expect((await job(...flags)).stdout).toContain("uid=");
  await page.goto(assigned.link!);
  await expect(page.getByRole("main")).toContainText("assigned to label team=data");

  await fresh.stop();
  expect((await job(...DATA, "--offline")).stdout).toBe("");
  await fresh.restart();
  await page.goto(`${fresh.url}/senate/assignments`);
  await page.getByRole("button", { name: "Remove the assignment for label team=data" }).click();
  await dialog.getByRole("button", { name: "Remove assignment" }).click();
  await expect(page.getByText("No assignments yet")).toBeVisible();
  expect((await job(...DATA)).stdout).toContain("uid=");
});
