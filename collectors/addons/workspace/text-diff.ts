import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import type { Difference } from "./compare";
import type { Entry } from "./listing";

export const MAX_TEXT_BYTES = 64 * 1024;
const CONTEXT_LINES = 3;
/** The search takes time by the square of this. Beyond it, the whole text is shown as replaced. */
const MAX_EDITS = 500;

export type ReadSmall = (hash: string) => Buffer | undefined;

export function hasNewText({ before, after }: Difference): boolean {
  const [old, now] = [before, after].map((entry) => (entry?.type === "file" ? entry.hash : undefined));
  return old !== now && before?.type !== "left-out" && after?.type !== "left-out";
}

/** Empty for what is no file, and undefined for a file that is large or binary. */
export function textOf(entry: Entry | undefined, read: ReadSmall): string | undefined {
  if (entry?.type !== "file") return "";
  const bytes = entry.size <= MAX_TEXT_BYTES ? read(entry.hash) : undefined;
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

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
