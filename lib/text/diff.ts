import { structuredPatch } from "diff";

export const MAX_TEXT_BYTES = 64 * 1024;
const CONTEXT_LINES = 3;
/** The search takes time by the square of this. Beyond it, the whole text is shown as replaced. */
const MAX_EDITS = 500;

function replacement(before: string, after: string): string {
  const [old = [], now = []] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const marked = (mark: string) => (line: string) =>
    line.endsWith("\n") ? mark + line : `${mark}${line}\n\\ No newline at end of file\n`;
  const range = ({ length }: string[]): string => `${Math.min(length, 1)},${length}`;
  return [`@@ -${range(old)} +${range(now)} @@\n`, ...old.map(marked("-")), ...now.map(marked("+"))].join("");
}

/** The hunks of a unified diff. */
export function diffText(before: string, after: string): string {
  if (before === after) return "";
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDITS };
  const patch = before && after ? structuredPatch("", "", before, after, "", "", options) : undefined;
  if (!patch) return replacement(before, after);
  return patch.hunks
    .flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines,
    ])
    .map((line) => `${line}\n`)
    .join("");
}
