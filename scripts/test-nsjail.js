// `npm run test:nsjail`: the tests that run at each isolation level, under nsjail. It must be on PATH.
// The arguments go to Vitest.
import { spawnSync } from "node:child_process";
import process from "node:process";
import { bootstrap, fail, run } from "./bootstrap.js";

if (spawnSync("nsjail", ["--help"]).error) fail("nsjail is not on PATH. Install nsjail 3.6 or later.");
await bootstrap();
const vitest = [
  "node_modules/.bin/vitest",
  "run",
  "--testNamePattern",
  "user, nsjail\\)",
  ...process.argv.slice(2),
];
const stage = (name) =>
  run("sh", ["scripts/test/own-network.sh", ...vitest, "--project", name, "--passWithNoTests"], {
    TEST_LEVEL: "nsjail",
  });
process.exit((await stage("collector")) || (await stage("network")) || (await stage("everyday")));
