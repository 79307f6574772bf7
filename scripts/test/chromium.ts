import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";

// The headless shell draws the same pages for much less work.
const NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];

/** The browser in `CHROMIUM_PATH`, else one on PATH, else Playwright's own if it is installed. */
export function findChromium(): string | undefined {
  if (process.env.CHROMIUM_PATH) return process.env.CHROMIUM_PATH;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  // Ubuntu's `chromium-browser` can be a stub that only advertises a snap, so try each one.
  return [...onPath, chromium.executablePath()].find(
    (path) => existsSync(path) && spawnSync(path, ["--version"]).status === 0,
  );
}
