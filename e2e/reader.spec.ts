import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { alertOn, eventRows, expectUsable, test } from "./support/fixtures";
import type { Product } from "./support/product";

test.beforeEach(async ({ page, product }) => page.setExtraHTTPHeaders(await product.headersOf("reader")));

const figure = (page: Page, name: string) =>
  page.getByRole("term").filter({ hasText: name }).locator("xpath=following-sibling::dd[1]");

async function visit(page: Page, product: Product, query: string) {
  await page.goto(`${product.url}/senate/sandbox-audit?${query}`);
  // The server's times are in UTC, until the page has come to life.
  await expect(page.getByRole("main").locator("time").first()).not.toContainText("Z");
}

function consoleErrorsOf(page: Page) {
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  return errors;
}

test("a reader narrows all events down to one, and shares the address", async ({ page, product }) => {
  const errors = consoleErrorsOf(page);
  await product.quarantine("filtered");
  await product.run("filtered-clean", "cat /etc/hosts");
  const rows = eventRows(page);

  await visit(page, product, "analysis_id=filtered-clean&kind=fs_read&q=/etc/hosts");
  await expect(rows).toHaveText([/cat tried to read \/etc\/hosts\. Allowed\./]);
  await expect(figure(page, "Attempts")).toHaveText("1");
  await page.getByRole("link", { name: "Clear filters" }).click();
  await expect(page.getByLabel("Path or address")).toHaveValue("");

  await page.getByLabel("Analysis id").fill("filtered");
  await page.keyboard.press("Enter");
  await expect(figure(page, "Critical")).toHaveText("1");
  await page.getByRole("button", { name: "By rule" }).click();
  await expect(page.getByRole("table", { name: "Events by rule" }).getByRole("row").nth(1)).toContainText(
    /critical.*fs_reads\.blocked_prefixes/,
  );
  await expectUsable(page);
  await page.getByRole("button", { name: "fs_reads.blocked_prefixes" }).click();
  await expect(rows).toHaveText([/id_ed25519\. Blocked\./]);
  await page.getByRole("link", { name: "Remove the rule filter" }).click();
  await expect(page).toHaveURL(/\?analysis_id=filtered$/);

  await page.getByRole("checkbox", { name: "critical 1" }).click();
  await expect(page).toHaveURL(/\?analysis_id=filtered&severity=critical$/);
  await expect(rows).toHaveText([/id_ed25519\. Blocked\./]);
  await page.getByRole("checkbox", { name: "Dry run 0" }).click();
  await expect(page.getByRole("heading", { name: "No events match" })).toBeVisible();
  await page.goBack();

  await page.getByRole("button", { name: "Export" }).click();
  const saving = page.waitForEvent("download");
  await page.getByRole("menuitem", { name: "CSV" }).click();
  const saved = readFileSync(await (await saving).path(), "utf8");
  expect(saved).toMatch(/^\ufeffts,.*\r\n.*"critical".*id_ed25519.*\r\n$/);

  await page.getByRole("button", { name: "Columns" }).click();
  await page.getByRole("menuitemcheckbox", { name: "Rule" }).click();
  await page.keyboard.press("Escape");
  await expect(rows).toContainText(["fs_reads.blocked_prefixes"]);

  await rows.getByRole("button", { name: "Show details" }).click();
  await expect(page).toHaveURL(/columns=time,severity,rule,analysis&event=/);
  await page.reload();
  const sheet = page.getByRole("dialog", { name: /^cat tried to read .*id_ed25519 ?\. Blocked\.$/ });
  await sheet.getByText("Raw record").click();
  await expect(sheet.getByText('"rule": "fs_reads.blocked_prefixes"')).toBeVisible();
  await expectUsable(page);
  expect(errors).toEqual([]);
});

test("dragging on the histogram sets the time range, and so do the keys", async ({ page, product }) => {
  await product.run("zoomed", ": >mark-early; sleep 0.5; : >mark-late");
  await visit(page, product, "analysis_id=zoomed&q=mark-");
  await expect(eventRows(page)).toHaveText([/mark-late/, /mark-early/]);

  const chart = page.getByRole("slider", { name: "Attempts over time" });
  const { x, y, width } = (await chart.boundingBox())!;
  await page.mouse.move(x + width / 2, y + 20);
  await page.mouse.down();
  await page.mouse.move(x - 20, y + 20, { steps: 4 });
  await page.mouse.up();
  await expect(page).toHaveURL(/since=.*until=/);
  await expect(eventRows(page)).toHaveText([/mark-early/]);

  await page.getByRole("button", { name: "Time range" }).click();
  await page.getByRole("button", { name: "All time" }).last().click();
  await expect(eventRows(page)).toHaveCount(2);
  for (const key of ["End", "Shift+ArrowLeft", "Shift+ArrowLeft"]) await chart.press(key);
  await expect(chart).toHaveAttribute("aria-valuetext", /: 1 (info|low)$/);
  await chart.press("Enter");
  await expect(eventRows(page)).toHaveText([/mark-late/]);
});

test("scrolling and the arrow keys reach each event once, with few rows in the page", async ({
  page,
  product,
}) => {
  await product.run("paged", "for n in $(seq 300); do : >page-$n.txt; done");
  await visit(page, product, "analysis_id=paged&kind=fs_write&q=page-&limit=40");
  const rowOf = (n: number) => eventRows(page).filter({ hasText: `page-${n}.txt` });

  await rowOf(300).getByRole("button").press("ArrowDown");
  await page.keyboard.press("Enter");
  for (let n = 299; n > 285; n--) {
    await expect(page.getByRole("dialog").getByRole("heading").first()).toContainText(`page-${n}.txt`);
    await page.keyboard.press("ArrowDown");
  }
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Escape");
  await expect(rowOf(286).getByRole("button")).toBeFocused();
  await expect(rowOf(286)).toBeInViewport();

  await expect(async () => {
    await page.mouse.wheel(0, 20_000);
    await expect(page.getByText("End of the list: 300 events")).toBeInViewport({ timeout: 200 });
  }).toPass({ intervals: [0] });
  await expect(rowOf(1)).toHaveAttribute("aria-rowindex", "301");
  expect(await eventRows(page).count()).toBeLessThan(60);
});

test("the live tail holds still for a reader, and misses nothing after an outage", async ({
  page,
  product,
}) => {
  const write = (name: string) => product.run("tailed", `: >tail-${name}`);
  const rows = eventRows(page);
  await page.goto(`${product.url}/senate/sandbox-audit?analysis_id=tailed&q=tail-&kind=fs_write`);
  await expect(page.getByRole("heading", { name: "No events match" })).toBeVisible();
  await write("first");
  await expect(rows).toHaveText([/tail-first/]);

  // The histogram comes with the first event, and moves the table down.
  await expect(page.getByRole("slider", { name: "Attempts over time" })).toBeVisible();
  await rows.hover();
  const place = await rows.boundingBox();
  await write("held");
  await expect(page.getByRole("button", { name: "1 new event" })).toBeVisible();
  await expect(rows).toHaveText([/tail-first/]);
  expect((await rows.boundingBox())?.y).toBeCloseTo(place!.y, 0);
  await page.mouse.move(0, 0);
  await expect(rows).toHaveText([/tail-held/, /tail-first/]);

  await page.context().setOffline(true);
  await write("offline");
  await expect(alertOn(page)).toContainText("Live updates are interrupted");
  await page.context().setOffline(false);
  await expect(rows).toHaveText([/tail-offline/, /tail-held/, /tail-first/]);
  await expect(figure(page, "Attempts")).toHaveText("3");
  await expect(alertOn(page)).toHaveCount(0);
});

test("a bad filter is named", async ({ page, product }) => {
  for (const [address, cause] of [
    ["sandbox-audit?severity=severe", /severity.*critical/],
    ["sandbox-audit?since=yesterday", /The start time must be a time/],
    ["sandbox-audit?cursor=x", /cursor/],
    ["sandbox-audit?columns=time,colour", /columns/],
    [`sandbox-audit?event=${crypto.randomUUID()}.1`, /no such event/],
    ["sandbox-audit?sevrity=high", /sevrity/],
    ["reviews?status=done", /status.*closed/],
  ] as const) {
    await page.goto(`${product.url}/senate/${address}`);
    await expect(alertOn(page)).toContainText(cause);
  }
});

test("hostile text in any field shows as harmless text", async ({ page, product }) => {
  const errors = consoleErrorsOf(page);
  const hostile = "<img src=x onerror=alert(1)>\x1b[2J\u202egpj.sh";
  const escaped = "<img src=x onerror=alert(1)>\\x1b[2J\\u202egpj.sh";
  const expectHarmless = async () => {
    // eslint-disable-next-line no-control-regex -- The escape is what is looked for.
    expect(await page.locator("body").innerText()).not.toMatch(/[\x1b\u202e]/);
    await expect(page.locator("img")).toHaveCount(0);
  };

  await product.run("hostile", ': >"$1"', hostile);
  await visit(page, product, "analysis_id=hostile&kind=fs_write&q=onerror");
  await eventRows(page).getByRole("button").click();
  await expect(page.getByRole("dialog")).toContainText(escaped);
  await expectHarmless();

  // No real job chooses its host's name or the rule's, but any sender may.
  const [ts, long] = [new Date().toISOString(), `/${"é".repeat(4096)}/${hostile}`];
  const run = {
    id: crypto.randomUUID(),
    analysis_id: hostile,
    host: hostile,
    command: [hostile],
    started_at: ts,
  };
  const event = {
    seq: 1,
    ts,
    kind: "fs_read",
    severity: "low",
    allowed: true,
    blocked: false,
    rule: hostile,
  };
  await product.api("sandbox-audit/events", {
    run: { ...run, mode: "enforce", labels: { owner: hostile } },
    events: [{ ...event, path_or_addr: long, raw_detail: { program: long, requested: long, argv: [long] } }],
  });
  const columns = "time,severity,kind,rule,count,pid,analysis,run,host,mode";
  await visit(
    page,
    product,
    `${new URLSearchParams({ label: `owner=${hostile}`, columns, group: "target" })}`,
  );
  await expect(page.getByRole("checkbox", { name: "gpj.sh 1" })).toBeVisible();
  await expectHarmless();
  await page.getByRole("table").getByRole("button").click();
  await expect(page.getByRole("table", { name: "Events", exact: true }).getByRole("row")).toHaveCount(2);
  await expectUsable(page);
  await eventRows(page).getByRole("button").click();
  await page.getByText("Raw record").click();
  await expect(page.getByRole("dialog")).toContainText(`${"é".repeat(4096)}/${escaped}`);
  await expectHarmless();
  expect(errors).toEqual([]);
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
  await page.getByRole("list", { name: "Tasks" }).getByRole("link").click();
  const decision = page.getByRole("region", { name: "Decision" });
  await expect(decision).toContainText("needs the reviewer role");
  await expect(decision.getByRole("button")).toHaveCount(0);

  await page.setExtraHTTPHeaders(await product.headersOf("reviewer"));
  await page.reload();
  await page.setExtraHTTPHeaders(await product.headersOf("reader"));
  await page.getByRole("button", { name: "Release as benign" }).click();
  await expect(alertOn(page)).toContainText("yours is reader");
  expect(await product.api("analyses/not-for-readers")).toMatchObject({ status: "quarantined" });
});
