// Measures the page of a large run in a real browser. It needs `npm run build` first.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { chromium, type Page } from "@playwright/test";
import { Command } from "commander";
import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";
import { findChromium } from "@/scripts/test/chromium";
import { startTestConsole } from "@/tests/support/console";
import { megabytesOf } from "./memory";
import { describeMachine } from "./report";
import { median, quantile } from "./statistics";

const VIEWS = ["processes", "timeline", "files"];
const SCROLLED_FRAMES = 240;
const PIXELS_A_FRAME = 100;

const { paths, rounds, postgres } = new Command("npx tsx bench/run-page.ts")
  .option("--paths <n>", "instead of the real job, post a run that reads this many distinct paths", Number)
  .option("--rounds <n>", "loads of each view", Number, 5)
  .option("--postgres", "use a private Postgres instead of the embedded database")
  .parse()
  .opts<{ paths?: number; rounds: number; postgres?: true }>();

const machine = describeMachine();
const folder = mkdtempSync(join(tmpdir(), "audit-bench-"));
const served = await startTestConsole({ database: postgres ? "postgres" : "embedded" });

async function runRealJob(): Promise<void> {
  const cwd = join(folder, "scratch");
  mkdirSync(cwd);
  const env = {
    ...process.env,
    SANDBOX_AUDIT_URL: served.url,
    SANDBOX_AUDIT_TOKEN: served.adminToken,
    HOME: folder,
    SANDBOX_AUDIT_HOME: served.home,
  };
  const job = ["sh", resolve("bench/jobs/many_processes.sh"), join(folder, "decoy")];
  for (const args of [["run", "--", ...job], ["flush"]]) {
    await promisify(execFile)(process.execPath, [resolve("dist/cli.js"), ...args], { cwd, env });
  }
}

async function postReads(count: number): Promise<void> {
  const ts = new Date().toISOString();
  const times = { started_at: ts, finished_at: ts };
  const run = {
    id: randomUUID(),
    analysis_id: "paths",
    command: ["find"],
    host: "bench.test",
    mode: "enforce",
    ...times,
  };
  const read = { ts, kind: "fs_read", severity: "info", allowed: true, blocked: false };
  for (let sent = 0; sent < count; sent += MAX_EVENTS_PER_BATCH) {
    const events = Array.from({ length: Math.min(MAX_EVENTS_PER_BATCH, count - sent) }, (_, index) => {
      const seq = sent + index + 1;
      return { ...read, seq, path_or_addr: `/data/${seq % 1000}/file-${seq}.csv` };
    });
    const { status, body } = await served.api("/api/senate/sandbox-audit/events", { body: { run, events } });
    if (status !== 200) throw new Error(JSON.stringify(body));
  }
}

/** The times between frames while the tree is scrolled. It is text, because tsx would add helpers to a function. */
const SCROLL = `(async () => {
  const tree = document.querySelector("[role=tree]"), times = [];
  tree.scrollIntoView();
  tree.scrollTop = 0;
  for (let last = await new Promise(requestAnimationFrame); times.length < ${SCROLLED_FRAMES}; ) {
    tree.scrollTop += ${PIXELS_A_FRAME};
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
})()`;

async function measure(page: Page, address: string): Promise<string[]> {
  const loads: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await page.goto("about:blank");
    const start = performance.now();
    await page.goto(address);
    await page.locator("[role=treeitem], p[role=status]").first().waitFor();
    loads.push(performance.now() - start);
  }
  const [sent = 0, decoded = 0] = await page.evaluate(() => {
    const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    return [entry?.encodedBodySize, entry?.decodedBodySize];
  });
  const cells = [
    `${(median(loads) / 1000).toFixed(2)} s`,
    `${Math.round(sent / 1000)} kB (${Math.round(decoded / 1000)} kB)`,
  ];
  if ((await page.locator("[role=tree]").count()) === 0) return [...cells, "no rows", ""];
  for (const button of await page.getByRole("button", { name: "Expand all" }).all()) await button.click();
  const frames = await page.evaluate<number[]>(SCROLL);
  const spread = [0.5, 0.95, 1].map((fraction) => quantile(frames, fraction).toFixed(1)).join(" / ");
  return [...cells, `${spread} ms`, String(await page.locator("*").count())];
}

function peakMegabytes(): number {
  return Math.round(megabytesOf(served.process.pid, "VmHWM"));
}

try {
  await (paths ? postReads(paths) : runRealJob());
  const [run] = (await served.api("/api/senate/runs")).body.runs;
  const peakBefore = peakMegabytes();
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage({
      extraHTTPHeaders: { authorization: `Bearer ${served.adminToken}` },
    });
    page.setDefaultTimeout(120_000);
    console.log(`${run.event_count} events, on ${postgres ? "Postgres" : "the embedded database"}.\n`);
    console.log("| View | Until rows show | Sent (unpacked) | Frame: median / p95 / worst | Elements |");
    console.log("| --- | --- | --- | --- | --- |");
    for (const view of VIEWS) {
      const cells = await measure(page, `${served.url}/senate/runs/${run.id}?view=${view}`);
      console.log(`| ${[view, ...cells].join(" | ")} |`);
    }
  } finally {
    await browser.close();
  }
  console.log(
    `\nThe console's peak memory: ${peakBefore} MiB after ingest, ${peakMegabytes()} MiB after the pages.\n${machine}`,
  );
} finally {
  await served.stop();
  rmSync(folder, { recursive: true, force: true });
}
