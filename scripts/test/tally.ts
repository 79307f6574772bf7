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

export const tallyOf = (): Tally => ({ passed: [], failed: [], skipped: [] });

/** The exit status of a stage that cannot run here, as in Automake. Its last line of output says why. */
export const SKIPPED = 77;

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

export function readVitestReport(file: string, tally = tallyOf()): Tally {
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

function readPlaywrightReport(file: string, tally: Tally): void {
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
}

/** Adds the tests of a stage, or the stage itself if it names none. `status` is undefined if it never started. */
export function tallyStage(
  tally: Tally,
  { name, report, output }: { name: string; report: string; output: string },
  status: number | string | undefined,
): void {
  const lines = output.trim().split(/\n+/);
  const knownFailures = tally.failed.length;
  (name === "e2e" ? readPlaywrightReport : readVitestReport)(report, tally);
  if (status === SKIPPED) tally.skipped.push(`${name}: ${lines.at(-1)}`);
  else if (status === 0 && !existsSync(report)) tally.passed.push(name);
  // A tool that fails without naming a test, as when it crashes, must still count as a failure.
  else if (status !== 0 && tally.failed.length === knownFailures) {
    const ending = status === undefined ? "not started" : `exit status ${status}`;
    tally.failed.push(withReason(`${name}: ${ending}`, lines.slice(-REASON_LINES).join("\n")));
  }
}
