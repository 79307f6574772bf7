import { expect } from "@playwright/test";
import { ADMIN, alertOn, createAdmin, expectUsable, signIn, test } from "./support/fixtures";

test("the one-time link creates the first admin, once", async ({ page, fresh }) => {
  await fresh.start();
  await page.goto(fresh.url);
  await expect(page.getByRole("heading", { name: "No admin yet" })).toBeVisible();
  await page.goto(`${fresh.url}/setup?token=wrong`);
  await expect(page.getByRole("heading", { name: "This link does not work" })).toBeVisible();

  await page.goto(fresh.setupLink);
  await expectUsable(page);
  await createAdmin(page, fresh.setupLink);
  await expect(page.getByRole("banner")).toContainText(ADMIN.name);
  await expect(page.getByRole("heading", { name: "No events yet" })).toBeVisible();
  await expectUsable(page);

  await page.goto(fresh.setupLink);
  await expect(page.getByRole("heading", { name: "Already set up" })).toBeVisible();
});

test("signing in returns to the page that was asked for, and signing out ends the session", async ({
  page,
  product,
}) => {
  const asked = `${product.url}/senate/reviews?status=closed`;
  await page.goto(asked);
  await signIn(page, "not the password");
  await expect(alertOn(page)).toContainText("wrong");
  await expect(page.getByLabel("Email")).toHaveValue(ADMIN.email);
  await expectUsable(page);
  await signIn(page);
  await expect(page).toHaveURL(asked);

  const cookies = await page.context().cookies();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL(`${product.url}/sign-in`);
  await page.context().addCookies(cookies);
  await page.goto(asked);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});
