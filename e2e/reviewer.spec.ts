import { expect } from "@playwright/test";
import { alertOn, expectUsable, test } from "./support/fixtures";
import { DECOY_TEXT } from "./support/product";

const SENTENCE = "cat tried to read ~/.ssh/id_ed25519. Blocked.";

test("a job that reads a key is stopped, refused, released with a note, and runs again", async ({
  admin: page,
  product,
}) => {
  const stopped = await product.quarantine("key-reader");
  expect(stopped.stdout).toBe("");
  expect(stopped.stderr).not.toContain(DECOY_TEXT);
  expect(await product.run("key-reader", "echo ran")).toMatchObject({ status: 123, stdout: "" });

  await page.goto(stopped.link!);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Stopped by policy");
  await expect(page.getByText(SENTENCE)).toBeVisible();
  await page.getByRole("link", { name: "Resources" }).click();
  await expect(page.getByText("Peak memory")).toBeVisible();
  await expectUsable(page);

  await page.getByRole("link", { name: "Reviews", exact: true }).click();
  const task = page.getByRole("article").filter({ hasText: "key-reader" });
  await expect(task.getByRole("heading")).toHaveText(SENTENCE);
  await expectUsable(page);
  await task.getByLabel("Note").fill("Only a decoy.\n<b>Checked</b>");
  await task.getByRole("button", { name: "Release as benign" }).click();
  await expect(page.getByRole("status")).toContainText("key-reader may run again.");
  await expect(task).toHaveCount(0);

  await page.getByRole("link", { name: "Closed" }).click();
  await expect(task).toContainText("Only a decoy. <b>Checked</b>");
  await expect(task).toContainText("Test Admin");
  expect(await product.run("key-reader", "echo ran")).toMatchObject({ status: 0, stdout: "ran\n" });
});

test("a confirmed analysis stays refused, and its task can be reopened", async ({ page, product }) => {
  const { link } = await product.quarantine("confirmed");
  await page.setExtraHTTPHeaders(await product.headersOf("reviewer"));
  await page.goto(link!);
  await page.getByRole("link", { name: "Open the review" }).click();
  await page.getByRole("button", { name: "Confirm and reject" }).click();
  await expect(page.getByRole("status")).toContainText("confirmed is rejected");
  expect(await product.run("confirmed", "echo ran")).toMatchObject({ status: 123, stdout: "" });

  await page.goto(`${product.url}/senate/reviews?status=closed&analysis_id=confirmed`);
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(page.getByLabel("Note")).toBeVisible();
  expect(await product.api("analyses/confirmed")).toMatchObject({ status: "quarantined" });
});

test("the second of two reviewers is told so, and keeps their note", async ({ admin: page, product }) => {
  await product.quarantine("raced");
  await page.goto(`${product.url}/senate/reviews?analysis_id=raced`);
  await page.getByLabel("Note").fill("A long investigation");
  const { reviews } = await product.api("reviews?analysis_id=raced");
  await product.api(`reviews/${reviews[0].id}/verdict`, { verdict: "confirmed" });

  await page.getByRole("button", { name: "Release as false positive" }).click();
  await expect(alertOn(page)).toContainText("already decided");
  await expect(page.getByLabel("Note")).toHaveValue("A long investigation");
  expect(await product.api("analyses/raced")).toMatchObject({ status: "rejected" });
});
