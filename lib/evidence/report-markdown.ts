import { isAtLeast } from "../events/types";
import { visible } from "../text/visible";
import type { Cell, Report, Section } from "./report";

/** Together they keep a report within the 65,536 characters of a comment on GitHub. */
const MAX_TABLE_LENGTH = 8000;
const MAX_CODE_LENGTH = 200;

/** In a code span nothing is markup but what ends the span or its table cell. */
function codeSpan(text: string): string {
  const shown = [...visible(text).replaceAll("`", "\\x60").replaceAll("|", "\\x7c")];
  if (shown.length > MAX_CODE_LENGTH) shown.splice(MAX_CODE_LENGTH / 2, shown.length - MAX_CODE_LENGTH, "…");
  return `\`${shown.join("")}\``;
}

function cellText(cell: Cell): string {
  if (typeof cell === "string") return cell;
  if ("code" in cell) return codeSpan(cell.code);
  return isAtLeast(cell.severity, "medium") ? `**${cell.verdict}**` : cell.verdict;
}

const rowText = (cells: Cell[]): string => `| ${cells.map(cellText).join(" | ")} |`;

function sectionBlocks({ title, summary, columns, rows }: Section): string[] {
  let length = 0;
  const lines = rows.map(rowText).filter((line) => (length += line.length + 1) <= MAX_TABLE_LENGTH);
  const table = [rowText(columns), rowText(columns.map(() => "---")), ...lines].join("\n");
  const more = rows.length - lines.length;
  return [
    `### ${title}`,
    summary,
    rows.length > 0 ? table : "",
    more > 0 ? `${more.toLocaleString("en-US")} more rows are in the HTML report.` : "",
  ];
}

export function markdownOf({ id, headline, warning, facts, sections }: Report): string {
  const blocks = [
    `## Sandbox Audit: ${codeSpan(id)}`,
    headline,
    warning ? `> **Warning.** ${warning}` : "",
    facts.map(([name, value]) => `- ${name}: ${cellText(value)}`).join("\n"),
    ...sections.flatMap(sectionBlocks),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
