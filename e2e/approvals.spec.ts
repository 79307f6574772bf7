import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { alertOn, expectUsable, test } from "./support/fixtures";
import type { Product } from "./support/product";
import { button, region } from "./support/reviews";

/** Not 127.0.0.1, which NO_PROXY keeps from the proxy. */
const ADDRESS = "127.0.0.2";
const server = createServer((_, response) => response.end("hello"));
let target: string;
test.beforeAll(async () => {
  await once(server.listen(0, ADDRESS), "listening");
  target = `${ADDRESS}:${(server.address() as any).port}`;
});
test.afterAll(() => server.close());

function fetching(
  product: Product,
  analysis: string,
  { timeout = "200s", script = `curl -fsS http://${target}/` } = {},
) {
  const policy = join(product.folder, `${analysis}.yaml`);
  writeFileSync(policy, `version: 1\napprovals: { ask: [host], timeout: ${timeout} }`);
  return product.runUnder(policy, analysis, script);
}

async function pendingOf(product: Product, analysis: string) {
  const list = async () => (await product.api(`approvals?status=pending&analysis_id=${analysis}`)).approvals;
  await expect.poll(list).toHaveLength(1);
  return (await list())[0];
}

const card = (page: Page) => page.getByRole("article", { name: "Request" });

test("a job waits on a host, a reviewer allows it on a phone, and the same call succeeds", async ({
  product,
  signedInAs,
}) => {
  const reviewer = await signedInAs("reviewer", "Test Reviewer");
  await reviewer.goto(`${product.url}/senate/approvals`);
  await expect(reviewer.getByText("No job is waiting")).toBeVisible();
  const job = fetching(product, "allowed");
  await expect(card(reviewer)).toContainText(`curl wants to connect to ${target}`);
  await expect(card(reviewer)).toContainText(`It ran curl -fsS http://${target}/`);
  await expect(button(reviewer, "Deny")).toBeEnabled();
  await expectUsable(reviewer);

  await reviewer.setViewportSize({ width: 400, height: 720 });
  await reviewer.getByLabel("Note").fill("Our mirror");
  await expect(button(reviewer, "Allow once")).toBeInViewport({ ratio: 1 });
  await button(reviewer, "Allow once").click();
  expect(await job).toMatchObject({ status: 0, stdout: "hello" });
  await expect(region(reviewer, "History")).toContainText("Test Reviewer allowed it once");
  await region(reviewer, "History").getByRole("link", { name: "in allowed" }).click();
  await expect(card(reviewer)).toContainText("Our mirror");

  await button(reviewer, "Propose an exception").click();
  const dialog = reviewer.getByRole("dialog");
  await expect(dialog.getByLabel("Allow the address")).toHaveValue(target);
  await dialog.getByLabel("Reason").fill("Every run needs it");
  await dialog.getByRole("button", { name: "Propose" }).click();
  await expect(region(reviewer, "Later runs")).toContainText(`may connect to ${target}`);
  await expectUsable(reviewer);
  const [{ id }] = (await product.api("exceptions?analysis_id=allowed")).exceptions;
  await product.api(`exceptions/${id}/approve`, {});
  expect(await fetching(product, "allowed")).toMatchObject({ status: 0, stdout: "hello" });
});

test("of two reviewers at once, one answers and the other is told so", async ({ product, signedInAs }) => {
  const job = fetching(product, "raced");
  const { id } = await pendingOf(product, "raced");
  const [first, second] = [await signedInAs("reviewer", "First"), await signedInAs("reviewer", "Second")];
  for (const page of [first, second]) await page.goto(`${product.url}/senate/approvals/${id}`);
  // The second answer is already on its way when the first arrives.
  await second.route("**/decision", async (route) => {
    await button(first, "Deny").click();
    await expect(card(first)).toContainText("First denied it");
    await route.continue();
  });
  await button(second, "Allow for this run").click();
  await expect(alertOn(second)).toContainText("First has already denied it.");
  expect(await job).toMatchObject({
    status: 22,
    stdout: "",
    stderr: expect.stringContaining("First denied it"),
  });
});

test("a request that times out, or whose job ends, is denied and cannot be answered", async ({
  product,
  admin,
}) => {
  await admin.goto(`${product.url}/senate/approvals`);
  expect(await fetching(product, "unanswered", { timeout: "1s" })).toMatchObject({ status: 22, stdout: "" });
  await expect(region(admin, "History")).toContainText(/in unanswered.*Nobody answered in time/);

  const job = fetching(product, "gone", {
    script: `curl -fsS http://${target}/ & until [ -e give-up ]; do sleep 0.1; done`,
  });
  await expect(card(admin)).toContainText("gone");
  writeFileSync(join(product.scratch, "give-up"), "");
  expect(await job).toMatchObject({ status: 0, stdout: "" });
  await expect(region(admin, "History")).toContainText(/in gone.*The job stopped waiting/);
  await expect(card(admin)).toHaveCount(0);
});

test("a request outlasts a restart of the console", async ({ product, admin }) => {
  const job = fetching(product, "restarted");
  const { id } = await pendingOf(product, "restarted");
  await admin.goto("about:blank");
  await product.restart();
  await admin.goto(`${product.url}/senate/approvals/${id}`);
  await button(admin, "Allow for this run").click();
  expect(await job).toMatchObject({ status: 0, stdout: "hello" });
});
