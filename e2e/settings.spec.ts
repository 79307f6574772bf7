import { expect, type Page } from "@playwright/test";
import { startOidcProvider } from "../tests/support/oidc-provider";
import { ADMIN, alertOn, createAdmin, expectUsable, test } from "./support/fixtures";

const rowOf = (page: Page, table: string, text: string) =>
  page.getByRole("table", { name: table }).getByRole("row").filter({ hasText: text });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function manage(page: Page, email: string, task: string) {
  await press(page, `Manage ${email}`);
  await page.getByRole("menuitem", { name: task }).click();
}

async function takeSecret(page: Page, label: string) {
  const secret = await page.getByRole("textbox", { name: label }).inputValue();
  await press(page, "Done");
  return secret;
}

async function choosePassword(page: Page, link: string) {
  await page.goto(link);
  await page.getByLabel("Password").fill(crypto.randomUUID());
  await press(page, "Set password");
  await expect(page.getByRole("heading", { name: "Events", exact: true })).toBeVisible();
}

test("an admin invites, promotes, resets and disables a user", async ({ admin: page, browser, product }) => {
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  const email = "invited@console.test";
  await page.getByRole("link", { name: "Settings", exact: true }).click();
  await press(page, "Invite");
  await page.getByLabel("Name").fill("<b>Test</b> \u202eUser");
  await page.getByLabel("Email").fill(email);
  await page.getByRole("radio", { name: "reader" }).check();
  await expectUsable(page);
  await press(page, "Create invitation");
  const invitation = await takeSecret(page, "One-time link");
  await expect(rowOf(page, "Users", email)).toContainText("<b>Test</b> \\u202eUser");
  await expect(rowOf(page, "Users", email)).toContainText("Invited");

  const theirs = await (await browser.newContext()).newPage();
  await theirs.goto(invitation);
  await expectUsable(theirs);
  await choosePassword(theirs, invitation);
  await expect(theirs.getByRole("link", { name: "Settings", exact: true })).toBeHidden();
  await theirs.goto(`${product.url}/senate/settings`);
  await expect(theirs.getByRole("heading", { name: "Not permitted" })).toBeVisible();
  await expectUsable(theirs);
  await theirs.goto(invitation);
  await expect(theirs.getByRole("heading", { name: "This link does not work" })).toBeVisible();

  await manage(page, email, "Change role");
  await page.getByRole("radio", { name: "reviewer" }).check();
  await press(page, "Save role");
  await expect(rowOf(page, "Users", email)).toContainText("reviewer");
  await expect(page.getByRole("button", { name: `Manage ${email}` })).toBeFocused();

  await manage(page, email, "Reset password");
  await press(page, "Create link");
  await choosePassword(theirs, await takeSecret(page, "One-time link"));
  await expect(theirs.getByRole("banner")).toContainText("reviewer");

  await manage(page, email, "Disable");
  await press(page, "Disable");
  await expect(rowOf(page, "Users", email)).toContainText("Disabled");
  await theirs.reload();
  await expect(theirs.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await theirs.context().close();
  expect(errors).toEqual([]);
});

test("an admin gives a collector a token, sees it report, and revokes it", async ({
  admin: page,
  product,
}) => {
  await page.goto(`${product.url}/senate/settings`);
  await press(page, "New token");
  await page.getByLabel("Name").fill("worker-7");
  await press(page, "Create token");
  const token = await takeSecret(page, "Token");
  await expect(rowOf(page, "Tokens", "worker-7")).toContainText("never");

  const hostile = {
    host: `<img src=x>\u001b[2J\u202e${"h".repeat(200)}`,
    collector_version: "<i>1</i>\u202e",
  };
  const run = {
    id: crypto.randomUUID(),
    analysis_id: "settings-hostile",
    command: ["true"],
    mode: "enforce",
  };
  await product.api("sandbox-audit/events", {
    run: { ...run, ...hostile, started_at: new Date() },
    events: [],
  });
  const env = { SANDBOX_AUDIT_URL: product.url, SANDBOX_AUDIT_TOKEN: token };
  expect((await product.runWith(env, "settings-worker", "true")).status).toBe(0);
  await page.reload();
  await expect(rowOf(page, "Tokens", "worker-7")).not.toContainText("never");
  await expect(rowOf(page, "Collectors", "worker-7")).toContainText(/\d+\.\d+\.\d+/);
  await expect(rowOf(page, "Collectors", "<img src=x>\\x1b[2J")).toContainText("<i>1</i>\\u202e");
  await expectUsable(page);

  await press(page, "Revoke worker-7");
  await press(page, "Revoke token");
  await expect(rowOf(page, "Collectors", "worker-7")).toContainText("Revoked");
});

test("single sign-on admits the invited only, and the last admin stays", async ({ page, fresh }) => {
  const provider = await startOidcProvider();
  try {
    await fresh.start("serve", provider.env);
    await createAdmin(page, fresh.setupLink);
    await page.getByRole("link", { name: "Settings", exact: true }).click();
    await expect(page.getByText("No collector has reported yet")).toBeVisible();
    await manage(page, ADMIN.email, "Disable");
    await press(page, "Disable");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("last admin");
    await press(page, "Cancel");
    await press(page, "Sign out");
    await page.waitForURL("**/sign-in");

    const asked = `${fresh.url}/senate/reviews?status=closed`;
    const continueAs = async (email: string) => {
      provider.claims = { sub: email, email, email_verified: true };
      await page.getByRole("link", { name: "Continue with Test ID" }).click();
      await page.getByRole("link", { name: "Allow" }).click();
    };
    await page.goto(asked);
    await continueAs("stranger@console.test");
    await expect(alertOn(page)).toContainText("no account here");
    await expectUsable(page);
    const { name, email } = await fresh.invite("reviewer");
    await continueAs(email);
    await expect(page).toHaveURL(asked);
    await expect(page.getByRole("banner")).toContainText(name);
  } finally {
    provider.stop();
  }
});

test("markup that got into a page could run no script", async ({ browser, product }) => {
  const page = await browser.newPage();
  await page.goto(`${product.url}/sign-in`);
  const refusal = page.waitForEvent("console", (message) => /Content Security Policy/.test(message.text()));
  await page.evaluate(() =>
    document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="document.title='ran'">`),
  );
  await refusal;
  await expect(page).toHaveTitle(/Sign in/);
  await page.close();
});

test("an admin sees what retention would remove, and switches it on and off", async ({ admin: page }) => {
  await page.getByRole("link", { name: "Settings", exact: true }).click();
  const part = page.getByRole("region", { name: "Retention" });
  await expect(part).toContainText("Every run is kept");
  await press(page, "Change retention");
  await page.getByLabel("Days to keep a run").fill("90");
  await expect(page.getByText("No run would be removed today.")).toBeVisible();
  await expectUsable(page);
  await press(page, "Remove older runs");
  await expect(part).toContainText("removed 90 days after");

  await press(page, "Change retention");
  await page.getByLabel("Days to keep a run").fill("");
  await press(page, "Keep every run");
  await expect(part).toContainText("Every run is kept");
});
