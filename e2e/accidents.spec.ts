// What a hurried reviewer does must never decide a task that they did not mean to.
import { expect, type Page } from "@playwright/test";
import { makeDice } from "../tests/support/faults/dice";
import { THOROUGH } from "../tests/support/thorough";
import { alertOn, createAdmin, expectUsable, test } from "./support/fixtures";
import type { Product } from "./support/product";
import {
  button,
  noteOn,
  onTaskOf,
  openTask,
  readyForVerdict,
  region,
  slowDown,
  taskOf,
  taskUrl,
} from "./support/reviews";

/** Longer than any key waits before it acts, with a slow reply on top. */
const SETTLE_MS = 3500;

async function openQueue(page: Page, product: Product, analyses: string[]) {
  await product.start();
  await createAdmin(page, product.setupLink);
  for (const analysis of analyses) await openTask(product, analysis);
  await page.goto(await taskUrl(product, analyses[0]!));
  await readyForVerdict(page);
  await slowDown(page);
}

async function verdicts(product: Product) {
  const { reviews } = await product.api("reviews?status=closed");
  return Object.fromEntries(reviews.map(({ analysis_id, verdict }) => [analysis_id, verdict]));
}

test("text typed while a task loads is its note, a second press decides nothing, and z undoes", async ({
  page,
  fresh,
}) => {
  await openQueue(page, fresh, ["one", "two", "three"]);
  await page.keyboard.type("jnthis is bad", { delay: 60 });
  await onTaskOf(page, "two");
  await expect(noteOn(page)).toHaveValue("this is bad");
  await page.waitForTimeout(SETTLE_MS);
  expect(await verdicts(fresh)).toEqual({});

  await page.keyboard.press("Escape");
  await page.keyboard.press("b");
  // Again and again, until just after the next task has appeared.
  while (!(await page.getByText("three is quarantined").isVisible())) {
    await page.waitForTimeout(600);
    await page.keyboard.press("b");
    if (await page.getByText("two may run again").isVisible()) break;
  }
  await page.waitForTimeout(SETTLE_MS);
  expect(await verdicts(fresh)).toEqual({ two: "benign" });
  await expectUsable(page);

  await page.keyboard.press("z");
  await onTaskOf(page, "two");
  await expect(noteOn(page)).toHaveValue("this is bad");
  expect(await verdicts(fresh)).toEqual({});
  expect(await fresh.api("analyses/two")).toMatchObject({ status: "quarantined" });

  // The first letter of a slow word is a verdict until the second arrives.
  await readyForVerdict(page);
  await page.keyboard.type("bad", { delay: 700 });
  await expect(region(page, "History")).toContainText(/reopened.*reopened/);
  expect(await verdicts(fresh)).toEqual({});
});

test("random text and navigation on a slow connection decide only what was meant", async ({
  page,
  fresh,
}) => {
  const seed = process.env.TYPING_SEED ?? "typing";
  const dice = makeDice(seed, "keys");
  const words = [
    "bad",
    "fix",
    "box",
    "a bug",
    "can be",
    "x-ray",
    "false",
    "just fine",
    "keep off",
    "not benign",
    "zebra",
  ];
  const analyses = Array.from({ length: 12 }, (_, index) => `task-${index}`);
  await openQueue(page, fresh, analyses);
  const meant: Record<string, string> = {};

  for (let step = 0; step < (THOROUGH ? 150 : 30); step++) {
    const choice = dice.between(0, 9);
    if (choice < 4) await page.keyboard.press(dice.pick(["j", "j", "k", "n", "Escape"]));
    else if (choice < 9 || Object.keys(meant).length === 6)
      await page.keyboard.type(`${dice.pick(words)} ${dice.pick(words)}`, { delay: dice.between(30, 250) });
    else {
      await page.waitForTimeout(SETTLE_MS);
      await page.keyboard.press("Escape");
      await readyForVerdict(page);
      const { analysis_id } = await fresh.api(`reviews/${new URL(page.url()).pathname.split("/").at(-1)}`);
      await page.keyboard.press("x");
      meant[analysis_id] = "confirmed";
      await expect.poll(() => verdicts(fresh), `TYPING_SEED=${seed}`).toEqual(meant);
    }
    await page.waitForTimeout(dice.pick([0, 0, 100, 500, 1200]));
  }
  await page.waitForTimeout(SETTLE_MS);
  expect(Object.keys(meant).length).toBeGreaterThan(0);
  expect(await verdicts(fresh), `TYPING_SEED=${seed}`).toEqual(meant);
});

test("a stale page cannot give up, comment on or reopen what someone else has changed", async ({
  product,
  signedInAs,
}) => {
  await openTask(product, "stale");
  const { id } = await taskOf(product, "stale");
  await signedInAs("reviewer", "Other Reviewer");
  const other = (await product.api("users")).users.find(({ name }) => name === "Other Reviewer");
  const page = await signedInAs("reviewer");
  await page.goto(await taskUrl(product, "stale"));
  await readyForVerdict(page);
  await button(page, "Claim").click();
  await expect(region(page, "Decision")).toContainText("Yours");

  await product.api(`reviews/${id}/assign`, { assignee_id: other.id });
  await button(page, "Give up").click();
  await expect(alertOn(page)).toContainText(/has changed since you loaded it: \S+ assigned it/);
  await expect(region(page, "Decision")).toContainText("With Other Reviewer");

  await product.api(`reviews/${id}/verdict`, { verdict: "benign" });
  await noteOn(page).fill("Still looking");
  await button(page, "Comment without deciding").click();
  await expect(alertOn(page)).toContainText("decided it");
  await expect(button(page, "Reopen")).toBeVisible();
  await expect(noteOn(page)).toHaveValue("Still looking");

  await product.api(`reviews/${id}/reopen`, {});
  await product.api(`reviews/${id}/verdict`, { verdict: "confirmed" });
  await button(page, "Reopen").click();
  await expect(region(page, "Decision")).toContainText("Confirmed");
  await expectUsable(page);
  expect(await taskOf(product, "stale")).toMatchObject({ verdict: "confirmed", assignee: { id: other.id } });
});
