// A page shows what is so, says what it does not know, and keeps what its reader typed.
import { expect } from "@playwright/test";
import { alertOn, eventRows, expectUsable, signIn, test } from "./support/fixtures";
import { button, noteOn, openTask, readyForVerdict, region, taskOf, taskUrl } from "./support/reviews";

test("reads that were only counted are not said to be nothing new", async ({ admin: page, product }) => {
  await product.run("folded", "true");
  const { link } = await product.run("folded", "cat /usr/include/std*.h >/dev/null");
  await page.goto(`${link}?view=files`);
  await expect(page.getByText(/^Not compared: .* under .*\/usr/)).toBeVisible();
  await expect(page.getByRole("button", { name: /^New \d+\+$/ })).toBeVisible();
  await expectUsable(page);
});

test.describe("in New York", () => {
  test.use({ timezoneId: "America/New_York" });

  test("times show their year and zone, and the hour that repeats can be filtered", async ({
    admin: page,
    product,
  }) => {
    for (const hour of ["05", "06"]) await openTask(product, "clocks", `2024-11-03T${hour}:30:00.000Z`);
    await page.goto(`${product.url}/senate/sandbox-audit?analysis_id=clocks`);
    await expect(eventRows(page)).toHaveText([
      /Nov 3, 2024, 01:30:00\S* EST/,
      /Nov 3, 2024, 01:30:00\S* EDT/,
    ]);
    await page.getByRole("button", { name: /Time range/ }).click();
    await page.getByLabel("From", { exact: true }).fill("2024-11-03T01:15");
    await page
      .getByLabel("From: this time comes twice")
      .selectOption({ label: "After clocks go back (EST)" });
    await expectUsable(page);
    await button(page, "Apply").click();
    await expect(eventRows(page)).toHaveText([/EST/]);
  });
});

test("Back, and a tab that comes into view, show the present state", async ({ admin: page, product }) => {
  await openTask(product, "revisited");
  await page.goto(await taskUrl(product, "revisited"));
  await button(page, "Release as benign").click();
  await expect(page.getByText("revisited may run again")).toBeVisible();
  await page.goBack();
  await expect(button(page, "Reopen")).toBeVisible();

  await product.api(`reviews/${(await taskOf(product, "revisited")).id}/reopen`, {});
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await readyForVerdict(page);
});

test("a note and a policy draft outlast a navigation and the end of the session", async ({
  admin: page,
  product,
}) => {
  await openTask(product, "drafted");
  const editor = page.getByRole("textbox", { name: "Policy YAML" });
  page.on("dialog", (dialog) => dialog.accept());
  await product.api("policies/drafted", { yaml: "version: 1\n", base_version: 0 }, "PUT");
  await page.goto(`${product.url}/senate/policies/drafted`);
  await editor.fill("version: 1\n# half written\n");
  await page.goto(await taskUrl(product, "drafted"));
  await readyForVerdict(page);
  await noteOn(page).fill("Half a thought");

  const cookies = await page.context().cookies();
  await page.request.post(`${product.url}/api/auth/sign-out`, { data: {} });
  await page.context().addCookies(cookies);
  await button(page, "Release as benign").click();
  await expect(alertOn(page)).toContainText("Your session has ended, so nothing was changed.");
  await expectUsable(page);
  await button(page, "Sign in again").click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  // Someone who only follows a link is told too.
  await page.context().addCookies(cookies);
  await page.reload();
  await expect(page.getByRole("status")).toContainText("Your session has ended");
  await expectUsable(page);
  await signIn(page);
  await expect(noteOn(page)).toHaveValue("Half a thought");

  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  await readyForVerdict(otherTab);
  await noteOn(otherTab).fill("Another thought");
  await button(page, "Release as benign").click();
  await expect(page.getByText("drafted may run again")).toBeVisible();
  await otherTab.reload();
  await expect(noteOn(otherTab)).toHaveValue("Another thought");
  expect(await taskOf(product, "drafted")).toMatchObject({ note: "Half a thought" });

  await page.context().clearCookies();
  await page.goto(`${product.url}/senate/policies/drafted`);
  await signIn(page);
  await expect(editor).toContainText("# half written");
});

test("a refusal, a bad filter and a console that is out of reach each say what to do", async ({
  product,
  signedInAs,
}) => {
  await openTask(product, "explained");
  const page = await signedInAs("reviewer", "Demoted Reviewer");
  await page.goto(`${product.url}/senate/sandbox-audit?since=yesterday-ish`);
  await expect(alertOn(page)).toContainText(/the start time/i);
  await expect(alertOn(page)).not.toContainText("since:");

  await page.goto(await taskUrl(product, "explained"));
  await readyForVerdict(page);
  await page.context().setOffline(true);
  await button(page, "Claim").click();
  await expect(alertOn(page)).toHaveText("The console did not answer. Check your connection, and try again.");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await expect(page.getByText("this page may be out of date")).toBeVisible();
  await expectUsable(page);
  await page.context().setOffline(false);
  await expect(page.getByText("this page may be out of date")).toBeHidden();
  await expect(region(page, "Decision")).toContainText("Unclaimed");

  const { id } = (await product.api("users")).users.find(({ name }) => name === "Demoted Reviewer");
  await product.api(`users/${id}`, { role: "reader" }, "PATCH");
  await button(page, "Claim").click();
  await expect(page.getByRole("main")).toContainText(/Ask an admin/);
});
