import { PolicyError } from "../parse/error";
import { WrittenPolicy } from "../parse/written-policy";
import { warnOfBreadth } from "./broad";
import { Inspection, type PolicyWarning } from "./inspection";
import { warnOfIdleRatings } from "./ratings";
import { warnOfShadows } from "./shadowed";
import { warnOfUnreachableHosts } from "./unreachable";

export type { PolicyWarning, WarningKind } from "./inspection";

/** What is valid but probably not meant, in the text's order. A policy that does not parse has faults instead. */
export function policyWarnings(yaml: string): PolicyWarning[] {
  let inspection: Inspection;
  try {
    inspection = new Inspection(new WrittenPolicy(yaml));
  } catch (error) {
    if (error instanceof PolicyError) return [];
    throw error;
  }
  warnOfShadows(inspection);
  warnOfUnreachableHosts(inspection);
  warnOfBreadth(inspection);
  warnOfIdleRatings(inspection);
  return inspection.warnings.sort((a, b) => a.line - b.line || a.column - b.column);
}
