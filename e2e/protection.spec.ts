// Protection ends only where an admin has chosen that.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { ADMIN, alertOn, createAdmin, expectUsable, signIn, test } from "./support/fixtures";
import { button } from "./support/reviews";

test("a roll-out to one label leaves the other jobs enforced, and a weaker policy asks first", async ({
  admin: page,
  product,
}) => {
  const ledger = join(product.home, "ledger.csv");
  writeFileSync(ledger, "decoy");
  await product.api("policies/trial", { yaml: "version: 1\n", base_version: 0 }, "PUT");
  const readsLedger = async (...labels: string[]) =>
    (
      await product.collect(["--policy", "trial", "--analysis-id", "trial", ...labels], {}, 'cat "$1"', [
        ledger,
      ])
    ).stdout === "decoy";
  const save = async (yaml: string) => {
    await page.getByRole("textbox", { name: "Policy YAML" }).fill(yaml);
    await button(page, "Review and save").click();
  };
  const dialog = page.getByRole("dialog");
  expect(await readsLedger()).toBe(false);

  await page.goto(`${product.url}/senate/policies/trial`);
  await save("version: 1\nrollout: { mode: dry-run, enforce: { labels: [team=data] } }\n");
  await expect(dialog).toContainText("1 of 1 stored run would no longer have been enforced");
  await button(page, "Save version 2").click();
  await expect(dialog.getByLabel("I mean to weaken it")).toBeFocused();
  await expectUsable(page);
  expect(await product.api("policies/trial")).toMatchObject({ version: 1 });
  await button(page, "Cancel").click();

  await save("version: 1\nfs_reads: { allowed_prefixes: [~/ledger.csv] }\n");
  await dialog.getByLabel("Only for jobs with this label").fill("team=data");
  await dialog.getByLabel("I mean to weaken it").check();
  await button(page, "Save version 2").click();
  await expect(page.getByText("All other jobs still get version 1.")).toBeVisible();
  await expectUsable(page);
  expect([await readsLedger("--label", "team=data"), await readsLedger()]).toEqual([true, false]);

  const { token } = await product.api("tokens", { name: "An earlier collector", role: "collector" });
  const asked = await fetch(`${product.url}/api/senate/policies/trial`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(await asked.json()).toMatchObject({ version: 1 });

  await button(page, "Roll out to all").click();
  await dialog.getByLabel("I mean to weaken it").check();
  await button(page, "Save version 3").click();
  await expect(button(page, "Roll out to all")).toBeHidden();
  expect(await readsLedger()).toBe(true);

  await product.api(
    "policies/trial",
    { yaml: "version: 1\n", base_version: 3, only_for: "team=data" },
    "PUT",
  );
  await page.goto(`${product.url}/senate/policies/trial?view=history`);
  await button(page, "Roll back to version 3").click();
  await expect(dialog).toContainText(/This ends the trial.*gains 1 entry, for jobs labelled team=data/);
  await dialog.getByLabel("Note").fill("Typed once");
  await page.keyboard.press("Escape");
  await button(page, "Roll back to version 3").click();
  await expect(dialog.getByLabel("Note")).toHaveValue("Typed once");
});

test("a suggestion grants a denied read only when an admin ticks it", async ({ admin: page, product }) => {
  const folder = join(product.home, "reports");
  mkdirSync(folder);
  for (const name of ["wanted.csv", "unwanted.csv"]) writeFileSync(join(folder, name), "decoy");
  await product.run("refused", 'cat "$1/wanted.csv" "$1/unwanted.csv"', folder);
  const allowed = async () => (await page.locator("pre").innerText()).replace(/#.*/g, "");

  await page.goto(`${product.url}/senate/analyses/refused/suggestion`);
  await expect(page.getByRole("list", { name: "Denied" }).getByRole("listitem")).toHaveCount(2);
  expect(await allowed()).not.toContain("reports");
  await page.getByRole("checkbox", { name: /\/wanted\.csv/ }).check();
  await expect(page.getByText("granted", { exact: true })).toBeVisible();
  expect((await allowed()).match(/\S*reports\S*/g)).toEqual(["~/reports/wanted.csv"]);
  await expectUsable(page);
});

test("a password reset ends the old password and its sessions, and a sole admin gets back in", async ({
  page,
  browser,
  fresh,
}) => {
  await fresh.start();
  await createAdmin(page, fresh.setupLink);
  const elsewhere = await (await browser.newContext()).newPage();
  await elsewhere.goto(`${fresh.url}/senate/reviews`);
  await signIn(elsewhere);
  await expect(elsewhere.getByRole("heading", { name: "Nothing to review" })).toBeVisible();

  await page.goto(`${fresh.url}/senate/settings`);
  await button(page, `Manage ${ADMIN.email}`).click();
  await page.getByRole("menuitem", { name: "Reset password" }).click();
  await expectUsable(page);
  await button(page, "Create link").click();
  const link = await page.getByRole("textbox", { name: "One-time link" }).inputValue();
  await elsewhere.reload();
  await signIn(elsewhere);
  await expect(alertOn(elsewhere)).toContainText("wrong");
  await elsewhere.context().close();

  await page.goto(link);
  await page.getByLabel("Password").fill("another long password");
  await button(page, "Set password").click();
  await expect(page.getByRole("banner")).toContainText(ADMIN.name);
});
