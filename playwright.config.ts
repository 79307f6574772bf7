import { defineConfig } from "@playwright/test";
import { findChromium } from "./scripts/test/chromium";

export default defineConfig({
  testDir: "e2e",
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
