import { basename, join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { THOROUGH } from "../../tests/support/thorough";
import { Product } from "./product";

export const ADMIN = { name: "Test Admin", email: "admin@console.test", password: "a long test password" };

export async function createAdmin(page: Page, setupLink: string) {
  await page.goto(setupLink);
  await page.getByLabel("Name").fill(ADMIN.name);
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(ADMIN.password);
  await page.getByRole("button", { name: "Create admin" }).click();
  await expect(page.getByRole("heading", { name: "Events", exact: true })).toBeVisible();
}

export async function signIn(page: Page, password = ADMIN.password) {
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Next.js keeps an alert of its own outside `main`, to announce navigation. */
export const alertOn = (page: Page) => page.getByRole("main").getByRole("alert");
export const eventRows = (page: Page) => page.getByRole("table", { name: "Events" }).locator("tbody tr");

/** A folder that gets a picture of each page that is checked, narrow and wide. */
const { SCREENSHOTS } = process.env;
let shots = 0;

/** Nothing sticks out of a 400 px window, and there is no accessibility finding. In the dark theme too, if thorough. */
export async function expectUsable(page: Page) {
  for (const [colorScheme, width] of [
    ["dark", 400],
    ["light", 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
      .toBeLessThanOrEqual(width);
    if (SCREENSHOTS) {
      const { file, line } = base.info();
      await page.screenshot({
        path: join(SCREENSHOTS, `${basename(file)}-${line}-${shots++}.png`),
        fullPage: true,
      });
    }
    if (colorScheme === "dark" && !THOROUGH) continue;
    // The other mode opens a page for each check, for the sake of frames, and there are none.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  }
}

/** Runs in the page. A check at one moment would catch a title that comes and goes only by chance. */
function throwOnLostTitle() {
  let hadTitle = false;
  new MutationObserver(() => {
    const lost = hadTitle && document.title === "";
    hadTitle = document.title !== "";
    if (lost) throw new Error(`${location.pathname} lost its title`);
  }).observe(document, { subtree: true, childList: true });
}

/** Collects uncaught errors, lost titles and breaches of the content security policy. */
async function watchForFaults(page: Page, faults: string[]) {
  await page.addInitScript(throwOnLostTitle);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content Security Policy/i.test(message.text())) faults.push(message.text());
  });
}

interface Fixtures {
  /** Not yet started, for tests of the first start. */
  fresh: Product;
  /** A page signed in to the shared console as its admin. */
  admin: Page;
  /** A blank page, in a browser session of its own, signed in to the shared console as a new user. */
  signedInAs(role: "admin" | "reviewer" | "reader", name?: string): Promise<Page>;
}

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern. */
export const test = base.extend<Fixtures, { product: Product }>({
  page: async ({ page }, use) => {
    const errors: string[] = [];
    await watchForFaults(page, errors);
    await use(page);
    expect(errors).toEqual([]);
  },
  fresh: async ({}, use) => {
    const product = new Product();
    await use(product);
    await product.dispose();
  },
  // Shared, so each test keeps to analyses of its own.
  product: [
    async ({ browser }, use) => {
      const product = new Product();
      try {
        await product.start();
        const page = await browser.newPage();
        await createAdmin(page, product.setupLink);
        await page.close();
        await use(product);
      } finally {
        await product.dispose();
      }
    },
    { scope: "worker" },
  ],
  signedInAs: async ({ browser, product }, use) => {
    const pages: Page[] = [];
    const errors: string[] = [];
    await use(async (role, name) => {
      const page = await (await browser.newContext()).newPage();
      pages.push(page);
      await watchForFaults(page, errors);
      const token = new URL((await product.invite(role, name)).link).searchParams.get("token");
      const data = { token, password: ADMIN.password };
      await expect(await page.request.post(`${product.url}/api/auth/set-password`, { data })).toBeOK();
      return page;
    });
    for (const page of pages) await page.context().close();
    expect(errors).toEqual([]);
  },
  admin: async ({ page, product }, use) => {
    const data = { email: ADMIN.email, password: ADMIN.password };
    await expect(await page.request.post(`${product.url}/api/auth/sign-in`, { data })).toBeOK();
    await page.goto(`${product.url}/senate/sandbox-audit`);
    await use(page);
  },
});
