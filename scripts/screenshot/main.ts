/** Makes the README's picture: the task of the demo's key read, once an earlier demo's has been judged. */
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Page } from "@playwright/test";
import { shortenMiddle } from "@/components/format";
import { findChromium } from "../test/chromium";

const PICTURE = "docs/task.png";
const CHECKOUT = realpathSync(".");

/** Runs the demo, and gives `use` the link that it prints. */
async function withDemo(home: string, use: (link: string) => Promise<void>): Promise<void> {
  const demo = spawn(process.execPath, ["dist/cli.js", "demo", "--port", "0"], {
    // Nothing else is passed on, so that DATABASE_URL cannot put the demo in a real database.
    env: { NODE_ENV: "production", PATH: process.env.PATH, SANDBOX_AUDIT_HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(demo, "exit");
  try {
    for await (const line of createInterface({ input: demo.stdout })) {
      const link = /^Open this .*: (\S+)$/.exec(line)?.[1];
      if (link) return await use(link);
    }
    throw new Error("The demo ended before it was ready.");
  } finally {
    demo.kill("SIGTERM");
    await exited;
  }
}

async function openTask(page: Page, analysis: string): Promise<void> {
  await page.goto(new URL(`/senate/reviews?analysis_id=${analysis}`, page.url()).href);
  await page.getByRole("list", { name: "Tasks" }).getByRole("link").click();
  await page.getByRole("region", { name: "Decision" }).waitFor();
}

async function judgeFirstDemo(page: Page, setupLink: string): Promise<void> {
  await page.goto(setupLink);
  await page.getByLabel("Name").fill("Demo reviewer");
  await page.getByLabel("Email").fill("reviewer@console.test");
  await page.getByLabel("Password").fill(randomBytes(16).toString("hex"));
  await page.getByRole("button", { name: "Create admin" }).click();
  await page.waitForURL("**/senate/**");
  await openTask(page, "demo-read-key");
  await page
    .getByRole("textbox", { name: "Note" })
    .fill("The script copies the key, which the analysis never needs.");
  await page.getByRole("button", { name: "Confirm and reject" }).click();
  await page.getByRole("status").waitFor();
}

function anonymous(text: string): string {
  if (text === hostname()) return "worker-1";
  if (text.endsWith(` on ${hostname()}`)) return text.replace(/\S+$/, "worker-1");
  return text.replaceAll(CHECKOUT, "/opt/jobs").replace(/\S*\/sandbox-audit-demo-\w+/g, "/tmp/demo");
}

/** Swaps this machine's name and folders for plain ones. A shortened path has its whole text in `title`. */
async function hideThisMachine(page: Page): Promise<void> {
  for (const code of await page.locator("main code, main bdi").all()) {
    const [shown, whole] = [await code.innerText(), await code.getAttribute("title")];
    const text = shortenMiddle(anonymous(whole ?? shown), whole ? shown.length : Infinity);
    await code.evaluate((element, value) => (element.textContent = value), text);
  }
  const text = await page.locator("body").innerText();
  const leak = [CHECKOUT, "sandbox-audit-demo-"].find((part) => text.includes(part));
  if (leak) throw new Error(`The page still shows ${leak}.`);
}

const home = mkdtempSync(join(tmpdir(), "sandbox-audit-screenshot-"));
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, timezoneId: "UTC" });
  await withDemo(home, (link) => judgeFirstDemo(page, link));
  await withDemo(home, async (link) => {
    await page.goto(link);
    await openTask(page, "demo-read-key-2");
    await hideThisMachine(page);
    await page.mouse.move(0, 0);
    await page.screenshot({ path: PICTURE });
  });
  console.log(`Wrote ${PICTURE}`);
} finally {
  await browser.close();
  rmSync(home, { recursive: true, force: true });
}
