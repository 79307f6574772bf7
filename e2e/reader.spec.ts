import { expect } from "@playwright/test";
import { alertOn, eventRows, expectUsable, test } from "./support/fixtures";

test.beforeEach(async ({ page, product }) => page.setExtraHTTPHeaders(await product.headersOf("reader")));

test("filters live in the URL", async ({ page, product }) => {
  await product.quarantine("filtered");
  await product.run("filtered-clean", "cat /etc/hosts");
  const rows = eventRows(page);

  await page.goto(`${product.url}/senate/sandbox-audit?analysis_id=filtered-clean&kind=fs_read&q=/etc/hosts`);
  await expect(rows).toHaveText([/cat tried to read \/etc\/hosts\. Allowed\./]);
  await page.getByRole("link", { name: "Clear filters" }).click();
  await expect(page.getByLabel("Analysis id")).toHaveValue("");

  await page.getByLabel("Analysis id").fill("filtered");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Severity" }).click();
  await page.getByRole("menuitemcheckbox", { name: "critical" }).click();
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL(/\?analysis_id=filtered&severity=critical$/);
  await expect(rows).toHaveText([/id_ed25519\. Blocked\./]);
  await expect(page.getByRole("link", { name: "Critical: 1" })).toBeVisible();
  await expectUsable(page);

  await page.getByRole("button", { name: "Kind" }).click();
  await page.getByRole("menuitemcheckbox", { name: "Connection" }).click();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("heading", { name: "No events match" })).toBeVisible();
  await page.goBack();

  await rows.getByRole("button", { name: "Show details" }).press("Enter");
  await expect(page.getByRole("dialog")).toContainText('"rule": "fs_reads.blocked_prefixes"');
  await page.keyboard.press("Escape");
  await expect(rows.getByRole("button", { name: "Show details" })).toBeFocused();
});

test("paging shows each event once", async ({ page, product }) => {
  await product.run("paged", "for n in 1 2 3 4 5; do : >page-$n; done");
  await page.goto(`${product.url}/senate/sandbox-audit?analysis_id=paged&kind=fs_write&q=page-&limit=2`);
  await expect(eventRows(page)).toHaveText([/page-5/, /page-4/]);
  await page.getByRole("link", { name: "Older" }).click();
  await expect(eventRows(page)).toHaveText([/page-3/, /page-2/]);
  await page.getByRole("link", { name: "Older" }).click();
  await expect(eventRows(page)).toHaveText([/page-1/]);
  await expect(page.getByRole("link", { name: "Older" })).toHaveCount(0);
});

test("a bad filter is named", async ({ page, product }) => {
  for (const [address, cause] of [
    ["sandbox-audit?severity=severe", /severity.*critical/],
    ["sandbox-audit?since=yesterday", /since: expected a time/],
    ["sandbox-audit?cursor=x", /cursor/],
    ["sandbox-audit?sevrity=high", /sevrity/],
    ["reviews?status=done", /status.*closed/],
  ] as const) {
    await page.goto(`${product.url}/senate/${address}`);
    await expect(alertOn(page)).toContainText(cause);
  }
});

test("a hostile file name shows as harmless text", async ({ page, product }) => {
  await product.run("hostile", ': >"$1"', "<img src=x onerror=alert(1)>\x1b[2J\u202egpj.sh");
  await page.goto(`${product.url}/senate/sandbox-audit?analysis_id=hostile&kind=fs_write&q=onerror`);
  await eventRows(page).getByRole("button").click();
  await expect(page.getByRole("dialog")).toContainText("<img src=x onerror=alert(1)>\\x1b[2J\\u202egpj.sh");
  expect(await page.locator("body").innerText()).not.toContain("\u202e");
  await expect(page.locator("img")).toHaveCount(0);
});

test("a run's page waits for the run, and says when its record is degraded or incomplete", async ({
  page,
  product,
}) => {
  const [id, ts] = [crypto.randomUUID(), new Date().toISOString()];
  await page.goto(`${product.url}/senate/runs/${id}`);
  await expect(page.getByRole("heading", { name: "This run has not arrived yet" })).toBeVisible();

  await product.api("sandbox-audit/events", {
    run: {
      id,
      analysis_id: "late",
      command: ["true"],
      host: "far.test",
      mode: "enforce",
      started_at: ts,
      finished_at: ts,
      exit_code: 0,
      last_seq: 3,
    },
    events: [
      {
        seq: 1,
        ts,
        kind: "degradation",
        path_or_addr: "landlock",
        severity: "medium",
        allowed: true,
        blocked: false,
        raw_detail: { message: "No Landlock", argv: 7 },
      },
    ],
  });
  await expect(page.getByRole("listitem")).toHaveText("No Landlock.");
  await expect(page.getByText("Events not yet arrived: 2.")).toBeVisible();
});

test("a reader cannot decide, even with a reviewer's form", async ({ page, product }) => {
  await product.quarantine("not-for-readers");
  await page.goto(`${product.url}/senate/reviews?analysis_id=not-for-readers`);
  await expect(page.getByRole("article")).toContainText("needs the reviewer role");
  await expect(page.getByRole("article").getByRole("button")).toHaveCount(0);

  await page.setExtraHTTPHeaders(await product.headersOf("reviewer"));
  await page.reload();
  await page.setExtraHTTPHeaders(await product.headersOf("reader"));
  await page.getByRole("button", { name: "Release as benign" }).click();
  await expect(alertOn(page)).toContainText("yours is reader");
  expect(await product.api("analyses/not-for-readers")).toMatchObject({ status: "quarantined" });
});
