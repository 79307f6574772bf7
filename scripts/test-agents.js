// `npm run test:agents`: installs the newest release of each coding agent, and runs it with no network but loopback.
// The arguments go to Vitest.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

const FOLDER = "node_modules/.cache/agents";
const PACKAGES = ["@anthropic-ai/claude-code", "@openai/codex", "@google/gemini-cli"].map(
  (name) => `${name}@latest`,
);

await bootstrap();
process.exit(
  (await run("npm", ["install", "--prefix", FOLDER, "--no-audit", "--no-fund", ...PACKAGES])) ||
    (await run("sh", [
      "scripts/test/own-network.sh",
      "node_modules/.bin/vitest",
      "run",
      "--project",
      "agents",
      ...process.argv.slice(2),
    ])),
);
