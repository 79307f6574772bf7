import { runUrl } from "@/collectors/delivery/client";
import type { ConsoleConfig } from "@/collectors/delivery/config";
import type { BadLine, ImportResult } from "@/lib/events/imported";
import { SEVERITIES } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";

const RUNS_SHOWN = 5;

export function describeBadLines(file: string, first: BadLine[], count: number): string[] {
  const lines = first.map(({ line, message }) => `${file}:${line}: ${message}`);
  return count > first.length
    ? [...lines, `${file}: and ${counted(count - first.length, "more bad line")}.`]
    : lines;
}

function outcomeOf({ events, added, duplicates, format }: ImportResult): string {
  if (duplicates === 0) return `imported ${counted(events, "event")} as ${format}`;
  if (added === 0) return `nothing added: the console already has its ${counted(events, "event")}`;
  return `imported ${counted(added, "new event")} as ${format}, and the console already had ${duplicates.toLocaleString("en")}`;
}

export function describeResult(file: string, result: ImportResult, config: ConsoleConfig): string {
  const { by_severity, bad_line_count, runs, run_count, review_id, analysis_status } = result;
  const rated = SEVERITIES.toReversed()
    .filter((severity) => by_severity[severity] > 0)
    .map((severity) => `${by_severity[severity].toLocaleString("en")} ${severity}`);
  const lines = [
    `${file}: ${outcomeOf(result)}${bad_line_count > 0 ? `; left out ${counted(bad_line_count, "bad line")}` : ""}.`,
    result.added > 0 && `  In the file: ${rated.join(", ")}.`,
    ...result.notes.map((note) => `  ${note}`),
    ...runs.slice(0, RUNS_SHOWN).map(({ id }) => `  Run: ${runUrl(config, id)}`),
    run_count > RUNS_SHOWN && `  And ${counted(run_count - RUNS_SHOWN, "more run")}.`,
    review_id && `  Review: ${config.url}/senate/reviews/${review_id} (the analysis is ${analysis_status})`,
  ];
  return lines.flatMap((line) => (line ? `${visible(line)}\n` : [])).join("");
}
