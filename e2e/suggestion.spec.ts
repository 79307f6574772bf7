import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { expectUsable, test } from "./support/fixtures";

test("an analysis's runs become a draft policy, without the key that one read", async ({
  admin,
  product,
}) => {
  await product.run("learnt", 'cat /etc/hosts "$1"', product.decoyKey);
  await admin.goto(`${product.url}/senate/analyses/learnt`);
  await admin.getByRole("link", { name: "Suggest a policy" }).click();
  await expect(admin.getByRole("table", { name: "Left out" }).locator("tbody tr")).toHaveText([
    /^criticalread ~\/\.ssh\/id_ed25519rated high or critical1$/,
  ]);
  await expectUsable(admin);

  const [download] = await Promise.all([
    admin.waitForEvent("download"),
    admin.getByRole("link", { name: "Download" }).click(),
  ]);
  const { yaml } = await product.api("analyses/learnt/suggestion");
  expect(yaml).toContain("\n    - /etc/hosts\n");
  expect(readFileSync(await download.path(), "utf8")).toBe(yaml);

  await admin.getByRole("button", { name: "Open as a new policy" }).click();
  await admin.getByRole("dialog").getByLabel("Name").fill("learnt-from-an-analysis");
  await admin.keyboard.press("Enter");
  await expect(admin.locator(".cm-content")).toContainText("# Suggested from one run.");
});
