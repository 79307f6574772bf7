import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { STAGES } from "./stages";
import { tallyOf } from "./tally";

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !STAGES.has(name));
if (unknown !== undefined) {
  console.error(`There is no stage "${unknown}". The stages are: ${[...STAGES.keys()].join(", ")}.`);
  process.exit(2);
}

const reports = mkdtempSync(join(tmpdir(), "sandbox-audit-reports-"));
process.on("exit", () => rmSync(reports, { recursive: true, force: true }));

const { passed, failed, skipped } = tallyOf();
for (const [name, stage] of STAGES) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  console.log(`\n== ${name} ==`);
  const tally = await stage(name, join(reports, `${name}.json`));
  passed.push(...tally.passed);
  failed.push(...tally.failed);
  skipped.push(...tally.skipped);
}

const underCi = !["", "0", "false"].includes(process.env.CI ?? "");
if (underCi) failed.push(...skipped.splice(0).map((name) => `${name} (skipped, which CI does not allow)`));

console.log();
for (const name of skipped) console.log(`SKIPPED ${name}`);
for (const name of failed) console.log(`FAILED ${name}`);
console.log(`${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped`);
process.exitCode = failed.length > 0 ? 1 : 0;
