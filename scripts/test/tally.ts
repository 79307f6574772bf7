import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { JSONReport, JSONReportSuite } from "@playwright/test/reporter";
import type { JsonTestResults } from "vitest/reporters";

/** The names of the tests in each state. A failed one's is followed by the start of its error. */
export interface Tally {
  passed: string[];
  failed: string[];
  skipped: string[];
}

export function tallyOf(some: Partial<Tally> = {}): Tally {
  return { passed: [], failed: [], skipped: [], ...some };
}

const REASON_LINES = 8;
const REASON_WIDTH = 160;

/** A stage's own report is far up the log, and CI services show only the end. */
function withReason(name: string, reason = ""): string {
  const lines = stripVTControlCharacters(reason)
    .split("\n")
    .filter((line) => line.trim() !== "")
    .slice(0, REASON_LINES);
  return [name, ...lines.map((line) => `    ${line.slice(0, REASON_WIDTH)}`)].join("\n");
}

function readReport<Report>(file: string): Report | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Report) : undefined;
}

export function readVitestReport(file: string): Tally {
  const tally = tallyOf();
  for (const suite of readReport<JsonTestResults>(file)?.testResults ?? []) {
    const path = relative(".", suite.name);
    for (const { status, fullName, failureMessages } of suite.assertionResults) {
      const state = status === "passed" || status === "failed" ? status : "skipped";
      tally[state].push(withReason(`${path}: ${fullName}`, failureMessages?.[0]));
    }
    // A file can fail while it loads, or in a hook, with no test to blame.
    const blamed = suite.assertionResults.some(({ status }) => status === "failed");
    if (suite.status === "failed" && !blamed) tally.failed.push(withReason(path, suite.message));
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
      for (const { status, results } of spec.tests) {
        const error = results[0]?.error;
        const place = error?.location && `at ${relative(".", error.location.file)}:${error.location.line}`;
        const reason = [place, error?.message].join("\n");
        tally[PLAYWRIGHT_STATES[status]].push(withReason(`${spec.file}: ${spec.title}`, reason));
      }
    }
    suite.suites?.forEach(visit);
  };
  readReport<JSONReport>(file)?.suites.forEach(visit);
  return tally;
}
