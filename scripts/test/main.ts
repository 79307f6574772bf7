import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { STAGES, type Stage } from "./stages";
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

async function takeInTurn(queue: Iterable<[string, Stage]>): Promise<void> {
  for (const [name, stage] of queue) {
    const began = Date.now();
    console.log(`\n== ${name} ==`);
    const tally = await stage(name, join(reports, `${name}.json`));
    console.log(`== ${name} took ${Math.round((Date.now() - began) / 1000)} s ==`);
    passed.push(...tally.passed);
    failed.push(...tally.failed);
    skipped.push(...tally.skipped);
  }
}

// A stage spends much of its time waiting for other processes, so two run at a time.
const queue = [...STAGES].filter(([name]) => chosen.length === 0 || chosen.includes(name)).values();
await Promise.all([takeInTurn(queue), takeInTurn(queue)]);

const underCi = !["", "0", "false"].includes(process.env.CI ?? "");
if (underCi) failed.push(...skipped.splice(0).map((name) => `${name} (skipped, which CI does not allow)`));

console.log();
for (const name of skipped) console.log(`SKIPPED ${name}`);
for (const name of failed) console.log(`FAILED ${name}`);
console.log(`${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped`);
process.exitCode = failed.length > 0 ? 1 : 0;
