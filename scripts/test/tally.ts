import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import type { JSONReport, JSONReportSuite } from "@playwright/test/reporter";
import type { JsonTestResults } from "vitest/reporters";

/** The names of the tests in each state. */
export interface Tally {
  passed: string[];
  failed: string[];
  skipped: string[];
}

export function tallyOf(some: Partial<Tally> = {}): Tally {
  return { passed: [], failed: [], skipped: [], ...some };
}

function readReport<Report>(file: string): Report | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Report) : undefined;
}

export function readVitestReport(file: string): Tally {
  const tally = tallyOf();
  for (const suite of readReport<JsonTestResults>(file)?.testResults ?? []) {
    const path = relative(".", suite.name);
    for (const { status, fullName } of suite.assertionResults) {
      tally[status === "passed" || status === "failed" ? status : "skipped"].push(`${path}: ${fullName}`);
    }
    // A file can fail while it loads, or in a hook, with no test to blame.
    const blamed = suite.assertionResults.some(({ status }) => status === "failed");
    if (suite.status === "failed" && !blamed) tally.failed.push(path);
  }
  return tally;
}

const PLAYWRIGHT_STATES = {
  expected: "passed",
  unexpected: "failed",
  flaky: "failed",
  skipped: "skipped",
} as const;

export function readPlaywrightReport(file: string): Tally {
  const tally = tallyOf();
  const visit = (suite: JSONReportSuite): void => {
    for (const spec of suite.specs) {
      for (const { status } of spec.tests)
        tally[PLAYWRIGHT_STATES[status]].push(`${spec.file}: ${spec.title}`);
    }
    suite.suites?.forEach(visit);
  };
  readReport<JSONReport>(file)?.suites.forEach(visit);
  return tally;
}
