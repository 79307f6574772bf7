import { policyWarnings } from "@/lib/policy/lint/warnings";
import { PolicyError, type PolicyIssue } from "@/lib/policy/parse/error";
import { parseSavedText } from "@/lib/policy/parse/saved-text";
import { plainText } from "./line-endings";
import { CLASH_MARKER } from "./merge-drafts";

export interface Problem extends PolicyIssue {
  severity: "error" | "warning";
}

const CLASH =
  "You and another admin both changed these lines. Keep what is right, and remove the marker lines.";

export const hasError = (problems: Problem[]): boolean =>
  problems.some(({ severity }) => severity === "error");

/** What the console would refuse the text for, or else its warnings. */
export function checkDraft(yaml: string): Problem[] {
  const marker = plainText(yaml)
    .split("\n")
    .findIndex((line) => CLASH_MARKER.test(line));
  if (marker !== -1) return [{ severity: "error", line: marker + 1, column: 1, message: CLASH }];
  try {
    parseSavedText(yaml);
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    return error.issues.map((issue) => ({ ...issue, severity: "error" }));
  }
  return policyWarnings(yaml).map((warning) => ({ ...warning, severity: "warning" }));
}
