import { describeEvent, withTilde } from "@/lib/events/describe";
import { isAtLeast, type RunOutcome } from "@/lib/events/types";
import { withoutTags } from "@/lib/events/violations";
import { EXIT } from "@/lib/node/system/exit-status";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import type { AuditedRun } from "../run/audited-run";
import type { RunResult } from "../run/result";

const MAX_SAVED_NAMED = 5;
const MAX_VARIABLES_NAMED = 8;

const HEADINGS: Record<RunOutcome, string> = {
  completed: "Completed",
  stopped: "Stopped by policy",
  timed_out: "Timed out",
  refused: "Refused",
  failed: "Failed",
};

function headline(result: RunResult, isAttached: boolean): string {
  const { outcome, exit_code, denials, degradations, mode, analysis_id } = result;
  const denied = mode === "dry-run" ? "would have been denied" : "denied";
  const routine = (denials.by_severity.info ?? 0) + (denials.by_severity.low ?? 0);
  const serious = denials.total - routine;
  const facts = [
    ...(isAttached ? [] : [`exit ${exit_code}`]),
    ...(serious > 0 ? [`${counted(serious, "attempt")} ${denied}`] : []),
    ...(routine > 0 ? [`${counted(routine, "routine probe")} ${denied}`] : []),
    ...(degradations.length > 0 ? [counted(degradations.length, "degradation")] : []),
    ...(mode === "enforce" ? [`isolation ${result.isolation}`] : []),
    `analysis ${analysis_id}`,
  ];
  let heading = outcome === "completed" && result.cause ? "Ended by a limit" : HEADINGS[outcome];
  if (isAttached && outcome === "failed" && exit_code > EXIT.signalBase) heading = "Interrupted";
  return `${heading}${mode === "dry-run" ? " as a dry run" : ""}: ${facts.join(", ")}.`;
}

function changesLine({ before, after, added, modified, deleted }: NonNullable<RunResult["changes"]>): string {
  if (after && added + modified + deleted === 0) return `Changes: none since snapshot ${before}.`;
  const counts = after ? `${added} added, ${modified} modified, ${deleted} deleted` : "unknown";
  return `Changes: ${counts}. To undo them: sandbox-audit workspace restore ${before}`;
}

function changedLines(changes: RunResult["protected_changes"], home: string | undefined): string[] {
  if (changes.length === 0) return [];
  const named = changes
    .slice(0, MAX_SAVED_NAMED)
    .map(({ path, change }) => `${visible(withTilde(path, home))} (${change})`);
  const more = changes.length > MAX_SAVED_NAMED ? ` and ${changes.length - MAX_SAVED_NAMED} more` : "";
  return [`Check these CI and protected files: ${named.join(", ")}${more}.`];
}

function savedLines(paths: string[]): string[] {
  const lines = paths.slice(0, MAX_SAVED_NAMED).map((path) => `Saved outside scratch: ${visible(path)}`);
  const more = "The job saved more there. `sandbox-audit homes list` shows the folder.";
  return paths.length > MAX_SAVED_NAMED ? [...lines, more] : lines;
}

/** For a job that failed, since a variable that it lacked may be why. */
function withheldLines(names: string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > MAX_VARIABLES_NAMED ? ` and ${names.length - MAX_VARIABLES_NAMED} more` : "";
  return [
    `Not passed to the job: ${visible(names.slice(0, MAX_VARIABLES_NAMED).join(", "))}${more}. Pass one with --env NAME.`,
  ];
}

/** The few lines that end a run: its outcome, the cause, and where to look. */
export function summaryLines(
  result: RunResult,
  { home, isAttached }: Pick<AuditedRun, "home" | "isAttached">,
): string[] {
  const { cause, worst_denial: worst, review_url, run_url, undelivered_events } = result;
  const review = review_url ? [`Review: ${review_url}`] : [];
  if (result.isolation === null) return [...(cause?.message.split("\n") ?? []), ...review];

  const lines = [headline(result, isAttached)];
  if (cause) lines.push(`Cause: ${cause.message}`);
  if (!cause?.event && worst && (isAtLeast(worst.severity, "medium") || result.would_quarantine)) {
    const lead = result.would_quarantine ? "Would have been quarantined" : "Worst denial";
    lines.push(`${lead}: ${describeEvent(worst, home)}`);
  }
  if (result.changes) lines.push(changesLine(result.changes));
  lines.push(...changedLines(result.protected_changes, home));
  lines.push(...savedLines(result.saved_files));
  if (result.outcome === "completed" && result.exit_code !== 0 && !cause)
    lines.push(...withheldLines(result.withheld_variables));
  lines.push(...result.hints.map((hint) => `Hint: ${hint}`));
  if (undelivered_events > 0) {
    lines.push(`The console lacks ${counted(undelivered_events, "event")}.`);
  }
  return [...lines, ...(run_url ? [`Run: ${run_url}`] : []), ...review].map(withoutTags);
}
