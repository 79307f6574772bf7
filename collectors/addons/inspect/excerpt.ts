import { REDACTED, redactExcerpt } from "@/lib/text/excerpt";
import { visible } from "@/lib/text/visible";
import type { Span } from "./finding";

/** Text this far round an excerpt is redacted with it, so that a cut never parts a secret from its name. */
const CONTEXT = 2000;
const SHOWN_BEFORE = 40;
const LENGTH = 200;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A stretch of the text without its secrets, also where one is repeated with nothing to give it away. */
function masked(text: string, secrets: Span[], from: number, to: number): string {
  let result = "";
  let copied = from;
  for (const { start, end } of secrets) {
    if (end <= from || start >= to) continue;
    result += text.slice(copied, Math.max(copied, start)) + REDACTED;
    copied = end;
  }
  result += text.slice(copied, Math.max(copied, to));
  for (const { start, end } of secrets) result = result.replaceAll(text.slice(start, end), REDACTED);
  // Joined first, or an option would be parted from its program or its value.
  return redactExcerpt(result.replace(/(?:\\?\s|\\{3}n)+/g, " "));
}

/** The line round a hit. It is redacted first and cut afterwards. */
export function excerptOf(text: string, secrets: Span[], hit: Span): string {
  const earliest = Math.max(0, hit.start - CONTEXT);
  const from = earliest + text.slice(earliest, hit.start).replaceAll("\\\n", "  ").lastIndexOf("\n") + 1;
  const lineEnd = text.indexOf("\n", hit.end - 1);
  const to = Math.min(lineEnd === -1 ? text.length : lineEnd, hit.start + CONTEXT);
  const line = masked(text, secrets, from, to);
  const start = Math.max(0, sharedLength(line, masked(text, secrets, from, hit.start)) - SHOWN_BEFORE);
  const shown = line.slice(start, start + LENGTH);
  return `${start > 0 ? "…" : ""}${visible(shown.trim())}${start + LENGTH < line.length ? "…" : ""}`;
}
