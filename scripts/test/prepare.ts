// Fetches what a stage needs, while a registry can still be reached.
import { THOROUGH } from "@/tests/support/thorough";
import { run } from "../bootstrap.js";
import { findChromium } from "./chromium";
import { installCondaTools } from "./conda";
import { cacheRuntimeDependencies } from "./npm-cache";
import { SKIPPED } from "./tally";

const [stage] = process.argv.slice(2);
if (stage === "network" && THOROUGH) process.exit(await cacheRuntimeDependencies());
if (stage === "everyday" && THOROUGH) process.exit(await installCondaTools());
if (stage === "e2e" && !findChromium()) {
  await run("playwright", ["install", "--no-shell", "chromium"]);
  if (!findChromium()) {
    console.log("Chromium was not found and could not be installed; set CHROMIUM_PATH");
    process.exit(SKIPPED);
  }
}
