import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, type Page } from "@playwright/test";
import { THOROUGH } from "../tests/support/thorough";
import { alertOn, expectUsable, test } from "./support/fixtures";

const rows = (page: Page) => page.getByRole("treeitem");
const show = (page: Page, name: string) =>
  page.getByRole("group", { name: "Show" }).getByRole("button", { name }).click();
const listRows = (page: Page, name: string) => page.getByRole("table", { name }).locator("tbody tr");

async function openView(page: Page, name: string) {
  const tab = page.getByRole("navigation", { name: "Views of the run" }).getByRole("link", { name });
  await tab.click();
  await expect(tab).toHaveAttribute("aria-current", "page");
}

let consoleErrors: string[];
test.beforeEach(async ({ page, product }) => {
  consoleErrors = [];
  page.on("console", (message) => message.type() === "error" && consoleErrors.push(message.text()));
  await page.setExtraHTTPHeaders(await product.headersOf("reader"));
});
test.afterEach(() => expect(consoleErrors).toEqual([]));

test("a run shows who did what, and what is new since the last clean run", async ({ page, product }) => {
  const usual = 'cat /etc/hosts /proc/$$/stat >"$TMPDIR/$$"';
  const clean = await product.run("drift", usual);
  const script = `${usual}; : >drift-report; sleep 1.2; (true >"$1"; exec /usr/bin/head "$2")`;
  const { link } = await product.run("drift", script, join(product.home, "decoy"), product.decoyKey);

  await page.goto(link!);
  await expect(page.getByRole("definition").filter({ hasText: /^(bwrap|landlock)\s+\S/ })).toBeVisible();
  await expect(page.getByRole("link", { name: /The clean run of/ })).toHaveAttribute(
    "href",
    new URL(clean.link!).pathname,
  );
  await expect(rows(page)).toHaveText([
    /^sh -c/,
    /^cat \/etc\/hosts \/proc\/\d+\/stat\d/,
    /^sleep 1.2New/,
    /^\/usr\/bin\/head .*New/,
    /^medium.* tried to create ~\/decoy\. Blocked\. While it ran sh -c/,
    /^criticalhead tried to read ~\/\.ssh\/id_ed25519\. Blocked\.$/,
  ]);
  await expect(page.getByRole("status").filter({ hasText: /^Holds since/ })).toBeVisible();
  // The browser's downloads leave out the header that signs this page in, so the page fetches the link.
  const bundle = await page
    .getByRole("link", { name: "Download evidence" })
    .evaluate(async (link: HTMLAnchorElement) => (await fetch(link.href)).text());
  expect(bundle).toMatch(/^\{"format":"sandbox-audit bundle"/);
  await expectUsable(page);

  // The tree opens on the worst violation.
  await page.getByRole("tree").press("Enter");
  await expect(page.getByRole("dialog")).toContainText('"rule": "fs_reads.blocked_prefixes"');
  await page.keyboard.press("Escape");
  for (const key of ["ArrowLeft", "ArrowLeft"]) await page.getByRole("tree").press(key);
  await expect(rows(page).last()).toHaveText(/^\/usr\/bin\/head .*\+2criticalNew/);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("listitem").last()).toContainText(
    "head was ended by SIGKILL",
  );
  await page.keyboard.press("Escape");

  await openView(page, "Files");
  await show(page, "New");
  await expect(page).toHaveURL(/only=new/);
  await expect(rows(page).filter({ hasText: "New" })).toHaveText([
    /id_ed25519critical/,
    /decoymedium/,
    /drift-report/,
  ]);
  await expectUsable(page);

  await openView(page, "Timeline");
  await expect(rows(page).last()).toContainText("head tried to read");
  await expectUsable(page);
  await openView(page, "Resources");
  await expect(page.getByRole("application", { name: /^(Memory|CPU) over time$/ })).toHaveCount(2);
  await expectUsable(page);
  await openView(page, "Policy");
  await expect(page.getByText(/^[0-9a-f]{64}$/)).toBeVisible();
  await openView(page, "Network");
  await expect(page.getByText("No lookup, connection or listener was recorded.")).toBeVisible();
});

test("the lists lead to an analysis's runs and verdicts", async ({ page, product }) => {
  const id = "listed/100%25 <b>\u202e?";
  await product.run(id, "true");
  await product.quarantine(id);
  const [review] = (await product.api(`reviews?analysis_id=${encodeURIComponent(id)}`)).reviews;
  await product.api(`reviews/${review.id}/verdict`, { verdict: "benign", note: "Only a decoy." });

  await page.goto(`${product.url}/senate/analyses?q=LISTED/`);
  await expect(listRows(page, "Analyses")).toHaveText([
    /listed\/100%25 <b>\\u202e\?.*Active.*Stopped by policy/,
  ]);
  await expectUsable(page);
  await listRows(page, "Analyses").getByRole("link").click();
  await expect(listRows(page, "Verdicts")).toHaveText([/id_ed25519.*Released as benignOnly a decoy\./]);
  await expect(listRows(page, "Runs")).toHaveText([
    /^Stopped by policy.*Critical violation/,
    /^Completed.*Clean/,
  ]);
  await expect(page.getByRole("button", { name: "Quarantine" })).toHaveCount(0);
  await expectUsable(page);

  await page.setExtraHTTPHeaders(await product.headersOf("reviewer"));
  await page.reload();
  await expect(page.getByRole("button", { name: "Quarantine" })).toBeVisible();

  await page.goto(`${product.url}/senate/runs?analysis_id=${encodeURIComponent(id)}&status=completed`);
  await expect(listRows(page, "Runs")).toHaveText([/^Completed/]);
  await expectUsable(page);
  await page.getByLabel("Host").fill("nowhere.test");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "No runs match" })).toBeVisible();

  for (const address of ["runs?status=done", "analyses?status=done", `runs/${review.run_id}?view=done`]) {
    await page.goto(`${product.url}/senate/${address}`);
    await expect(alertOn(page)).toContainText(/The (status|view) must be one of/);
  }
});

test("hostile text is harmless in every view, and a failed request can be retried", async ({
  page,
  product,
}) => {
  const hostile = "<img src=x onerror=alert(1)>\x1b[2J\u202e";
  const long = `${hostile}${"a".repeat(4000)}`;
  const [id, ts] = [crypto.randomUUID(), new Date().toISOString()];
  const raw_detail = { program: long, argv: [long], message: long, signal: long };
  const kinds = ["process_exec", "fs_write", "net_connect", "degradation", "process_exit"];
  const texts = {
    command: [long],
    host: hostile,
    isolation: long,
    scratch: long,
    labels: { [hostile]: long },
  };
  const policy = { name: long, hash: long, yaml: long };
  const verdict = { severity: "medium", allowed: false, blocked: false };
  await product.api("sandbox-audit/events", {
    run: { id, analysis_id: "..", mode: "dry-run", started_at: ts, finished_at: ts, policy, ...texts },
    events: kinds.map((kind, index) => ({
      seq: index + 1,
      ts,
      kind,
      pid: 1,
      path_or_addr: long,
      rule: long,
      raw_detail,
      ...verdict,
    })),
  });
  const expectHarmless = async (where: ReturnType<Page["locator"]>) => {
    await expect(where).toContainText("<img src=x onerror=");
    // eslint-disable-next-line no-control-regex
    expect(await page.locator("body").innerText()).not.toMatch(/[\x1b\u202e]/);
    await expect(page.locator("img")).toHaveCount(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(400);
  };

  await page.setViewportSize({ width: 400, height: 720 });
  await page.goto(`${product.url}/senate/runs/${id}`);
  await expect(page.getByText("Degraded", { exact: true })).toBeVisible();
  for (const view of ["Processes", "Timeline", "Files", "Network"]) {
    await openView(page, view);
    await expectHarmless(page.getByRole("tree", { name: view }));
  }
  await expectUsable(page);

  await page.setViewportSize({ width: 400, height: 720 });
  await page.route("**/events?*", (route) => route.fulfill({ body: "not JSON" }), { times: 1 });
  await rows(page).last().click();
  await page.getByRole("button", { name: "Try again" }).click();
  await expectHarmless(page.getByRole("dialog").getByRole("list"));
  await page.keyboard.press("Escape");
  await openView(page, "Policy");
  await expectHarmless(page.locator("pre"));
  await page.getByRole("link", { name: "..", exact: true }).click();
  await expectHarmless(listRows(page, "Runs"));
});

if (THOROUGH) {
  test("a run of 5,000 processes and 100,000 events is whole, in a small page", async ({ page, product }) => {
    const job = [resolve("bench/jobs/many_processes.sh"), join(product.home, "decoy")];
    const { link, status } = await product.run("large", 'exec sh "$@"', ...job);
    expect(status).toBe(0);
    await product.flush();
    const [run] = (await product.api("runs?analysis_id=large")).runs;
    expect(run.event_count).toBeGreaterThan(100_000);
    const expectSmall = async () => expect(await page.locator("main *").count()).toBeLessThan(1000);

    await page.goto(link!);
    await expect(page.getByRole("button", { name: "All 5,001" })).toBeVisible();
    await expect(page.getByRole("treeitem", { selected: true })).toContainText("tee tried to create ~/decoy");
    await expectSmall();
    await page.getByRole("button", { name: "Expand all" }).click();
    await page.getByRole("tree").press("End");
    await expect(page.getByRole("treeitem", { selected: true })).toContainText("cat data-50-99-a");
    await expectSmall();
    await show(page, "Violations");
    await expect(rows(page)).toHaveText([/^\w+ → sh /, /fork/, /^tee /, /^mediumtee/]);
    await expect(rows(page).last()).toHaveAttribute("aria-level", "4");

    await openView(page, "Files");
    await expect(page.getByText(/It has 10,000 of 94,\d{3} paths/)).toBeVisible();
    await expect(page.getByRole("treeitem", { selected: true })).toContainText("decoy");
    await page.getByRole("button", { name: "Expand all" }).click();
    await expectSmall();
    await page.getByLabel("Part of a path").fill("data-9-99-s");
    await page.keyboard.press("Enter");
    await expect(rows(page)).toHaveText([/data-9-99-s/]);
  });
}

test("a quarantined run shows what it changed, and how to get its final state", async ({ page, product }) => {
  const scratch = join(product.scratch, "changing");
  mkdirSync(scratch);
  writeFileSync(
    join(scratch, "train.py"),
    'import model\n\nrate = 0.1\nAPI_TOKEN = "decoy-value"\nmodel.fit(rate)\n',
  );
  writeFileSync(join(scratch, "notes.txt"), "Keep the rate low.\n");
  const script = `cd changing; sed -i s/0.1/0.9/ train.py; chmod +x train.py; rm notes.txt; mkdir out
    printf '\\0' >out/weights.bin; echo '<b>done</b>' >out/log; ln -s out/log latest; cat "$1"`;
  const flags = ["--analysis-id", "changing", "--snapshot", "--scratch", scratch];
  const { link } = await product.collect(flags, {}, script, [product.decoyKey]);

  await page.goto(link!);
  await openView(page, "Changes");
  await expect(page.getByText("added 4, modified 1 and deleted 1")).toBeVisible();
  const changes = page.getByRole("list", { name: "Changes" });
  await expect(changes).toContainText(/<b>done<\/b>.*-rate = 0\.1\+rate = 0\.9 API_TOKEN = "\[redacted\]"/s);
  await expect(page.getByText(/^sandbox-audit workspace export [0-9a-f]{12} /)).toBeVisible();
  await expectUsable(page);
});
