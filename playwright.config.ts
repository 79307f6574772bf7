import { defineConfig } from "@playwright/test";
import { findChromium } from "./scripts/test/chromium";
import { LEFT_OUT } from "./scripts/test/long";

export default defineConfig({
  testDir: "e2e",
  // Only `npm test` asks for a report.
  testIgnore: process.env.TEST_REPORT ? LEFT_OUT : [],
  // Generous, because no test measures speed.
  timeout: 300_000,
  expect: { timeout: 20_000 },
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  use: {
    // Tracing slows every step; pass `--trace on` to look into a failure.
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-quic", "--disable-gpu"] },
  },
});
