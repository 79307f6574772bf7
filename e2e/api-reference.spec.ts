import { expect } from "@playwright/test";
import { expectUsable, test } from "./support/fixtures";

test("the reference opens at a linked route, and shows its fields", async ({ page, product }) => {
  await page.setExtraHTTPHeaders(await product.headersOf("reader"));
  await page.goto(`${product.url}/senate/api#postEvents`);
  const ingest = page.locator("#postEvents");
  await ingest.locator("summary", { hasText: /^events.*At most 5,000 items/ }).press("Enter");
  await expect(ingest.getByText("info · low · medium · high · critical").last()).toBeVisible();
  await page.getByText("List events, newest first").click();
  await expect(page.locator("#getEvents")).toContainText("1 to 1,000. Default: 100");
  await expectUsable(page);
});
