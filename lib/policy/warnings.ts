import { PolicyError } from "./error";
import { warnOfBreadth } from "./warnings-broad";
import { Inspection, type PolicyWarning } from "./warnings-inspection";
import { warnOfIdleRatings } from "./warnings-ratings";
import { warnOfShadows } from "./warnings-shadowed";
import { WrittenPolicy } from "./written-policy";

export type { PolicyWarning, WarningKind } from "./warnings-inspection";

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
  warnOfBreadth(inspection);
  warnOfIdleRatings(inspection);
  return inspection.warnings.sort((a, b) => a.line - b.line || a.column - b.column);
}
