import type { PolicyDocument } from "../document";
import { PolicyError } from "./error";
import { parsePolicy } from "./parse";

// Postgres stores neither of the first two, and U+FFFD is what is left of bytes that were not UTF-8.
const NOT_TEXT = /[\0\p{Surrogate}\uFFFD]/u;
const CAUSES: Record<string, string> = { "\0": "a NUL character", "\uFFFD": "bytes that are not UTF-8" };

/** `parsePolicy`, for text that must also be stored exactly as it is. A comment cannot hide a fault from it. */
export function parseSavedText(yaml: string): PolicyDocument {
  const found = NOT_TEXT.exec(yaml);
  if (!found) return parsePolicy(yaml);
  const lines = yaml
    .slice(0, found.index)
    .replace(/^\uFEFF+/, "")
    .split(/\r\n?|\n/);
  const message = `This line has ${CAUSES[found[0]] ?? "half of a surrogate pair"}. Save the policy as UTF-8 text.`;
  throw new PolicyError([{ line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, message }]);
}
