import { expect, type Page } from "@playwright/test";
import type { Product } from "./product";

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const noteOn = (page: Page) => page.getByRole("textbox", { name: "Note" });

export async function taskOf(product: Product, analysis: string) {
  return (await product.api(`reviews?analysis_id=${encodeURIComponent(analysis)}`)).reviews[0];
}

export async function taskUrl(product: Product, analysis: string) {
  return `${product.url}/senate/reviews/${(await taskOf(product, analysis)).id}`;
}

/** A verdict is possible once the page is live and the task has been in view for a moment. */
export const readyForVerdict = (page: Page) => expect(button(page, "Release as benign")).toBeEnabled();

export const onTaskOf = (page: Page, analysis: string) =>
  expect(page.getByText(`${analysis} is quarantined`)).toBeVisible();

/** Posts a run with one violation, which opens a task with a cause of its own. */
export async function openTask(product: Product, analysis: string, ts = new Date().toISOString()) {
  const run = { id: crypto.randomUUID(), analysis_id: analysis, host: "worker.test", command: ["job"] };
  const event = { seq: 1, ts, kind: "fs_read", path_or_addr: `/decoys/${analysis}`, severity: "critical" };
  await product.api("sandbox-audit/events", {
    run: { ...run, mode: "enforce", started_at: ts, finished_at: ts, last_seq: 1 },
    events: [{ ...event, allowed: false, blocked: true, rule: "fs_reads.blocked_prefixes" }],
  });
}

/** From now on, each page and API reply takes a second longer. */
export async function slowDown(page: Page) {
  await page.route(/\/senate\//, async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await route.continue().catch(() => undefined);
  });
}
