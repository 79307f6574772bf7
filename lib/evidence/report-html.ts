import { visible } from "../text/visible";
import type { Cell, Report, Section } from "./report";

/** Longer tables start folded after this many rows. */
const OPEN_ROWS = 25;

const STYLE = `
:root { color-scheme: light dark; --muted: #5b6270; --line: #dcdfe4; --medium: #8a5a00; --high: #b23c00; --critical: #c01024 }
@media (prefers-color-scheme: dark) { :root { --muted: #a2a9b6; --line: #343a44; --medium: #e8b84a; --high: #ff9a5c; --critical: #ff8490 } }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.25rem; margin: 0 } h2 { font-size: 1rem; margin: 2rem 0 0 } p { margin: .25rem 0 .5rem }
code { font: 13px ui-monospace, monospace; overflow-wrap: anywhere; unicode-bidi: isolate }
dl { display: grid; grid-template-columns: 5.5rem 1fr; gap: .25rem 1rem } dd { margin: 0 }
dt, th, summary, .muted { color: var(--muted) } summary { cursor: pointer; padding: .5rem 0 }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100% } td:first-child { width: 45%; min-width: 12rem }
th, td { text-align: left; vertical-align: baseline; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--line) }
th { font-weight: 500; white-space: nowrap } td + td code { overflow-wrap: normal }
.medium { color: var(--medium) } .high { color: var(--high) } .critical { color: var(--critical) }
.medium, .high, .critical { font-weight: 600 } .warning { border-left: 3px solid var(--medium); padding-left: .75rem }`;

const escaped = (text: string): string =>
  visible(text).replace(/[&<>"]/g, (each) => `&#${each.charCodeAt(0)};`);

function cellHtml(cell: Cell): string {
  if (typeof cell === "string") return escaped(cell);
  if ("code" in cell) return `<code>${escaped(cell.code)}</code>`;
  return `<span class="${cell.severity}">${escaped(cell.verdict)}</span>`;
}

function tableHtml(columns: string[], rows: Cell[][]): string {
  if (rows.length === 0) return "";
  const head = columns.map((name) => `<th>${escaped(name)}</th>`).join("");
  const body = rows.map((cells) => `<tr>${cells.map((cell) => `<td>${cellHtml(cell)}</td>`).join("")}</tr>`);
  return `<div class="scroll" tabindex="0"><table><tr>${head}</tr>\n${body.join("\n")}</table></div>`;
}

function sectionHtml({ title, summary, columns, rows }: Section): string {
  const rest = rows.slice(OPEN_ROWS);
  const folded = `<details><summary>${rest.length} more</summary>${tableHtml(columns, rest)}</details>`;
  const tables = tableHtml(columns, rows.slice(0, OPEN_ROWS)) + (rest.length > 0 ? folded : "");
  return `<h2>${escaped(title)}</h2>\n<p class="muted">${escaped(summary)}</p>\n${tables}`;
}

/** One page that needs no other file, and whose own policy lets it load or run nothing. */
export function htmlOf({ id, headline, warning, facts, sections }: Report): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sandbox Audit: ${escaped(id)}</title>
<style>${STYLE}</style>
<main>
<p class="muted">Sandbox Audit · <code>${escaped(id)}</code></p>
<h1>${escaped(headline)}</h1>
${warning ? `<p class="warning">${escaped(warning)}</p>` : ""}
<dl>${facts.map(([name, value]) => `<dt>${escaped(name)}</dt><dd>${cellHtml(value)}</dd>`).join("")}</dl>
${sections.map(sectionHtml).join("\n")}
</main>
</html>
`;
}
