import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { alertOn, expectUsable, test } from "./support/fixtures";

test("a reviewer uploads files, and follows one to its task and its run", async ({ signedInAs, product }) => {
  const page = await signedInAs("reviewer");
  await page.goto(`${product.url}/senate/runs`);
  await page.getByRole("link", { name: "Import", exact: true }).click();
  const log = `${readFileSync("tests/fixtures/imports/goccia.jsonl", "utf8")}oops\n`;
  await page.getByLabel("Files").setInputFiles([
    { name: "<b>audit.log", mimeType: "text/plain", buffer: Buffer.from(log) },
    { name: "table.csv", mimeType: "text/csv", buffer: Buffer.from("a,b\n") },
  ]);
  await page.getByLabel("Analysis id").fill("uploaded");
  await page.getByRole("button", { name: "Import" }).click();

  const card = page.getByRole("group", { name: "<b>audit.log" });
  await expect(card.getByRole("status")).toContainText("Imported 6 events as goccia.");
  await expect(card.getByRole("list", { name: "Bad lines" })).toHaveText(
    "Line 7 This line is not a JSON object.",
  );
  await expect(alertOn(page)).toContainText("no known format");
  await expectUsable(page);

  await card.getByRole("link", { name: "Open the review" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText(
    "tried to connect to pastebin.com:80. Blocked.",
  );
  await expect(page.getByText("This run was imported from GocciaScript")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(/stopped again|not isolated|Entry script/);

  await page.getByRole("link", { name: "Imported", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Imported");
  await expect(page.getByText("The source gave no time for its events")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(/Incomplete|Clean|collector|import\.digest/);
  await page.getByRole("link", { name: "All events" }).click();
  await expect(page.getByText("time of import").first()).toBeVisible();
});
