// Controls, format characters (bidi, zero-width, tags), lone surrogates, line and paragraph
// separators, and whatever else Unicode tells a renderer to draw as nothing.
const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escapeOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code <= 0xff) return NAMED[character] ?? `\\x${hex.padStart(2, "0")}`;
  return code <= 0xffff ? `\\u${hex.padStart(4, "0")}` : `\\u{${hex}}`;
}

/**
 * Text from a job, made safe to show on one line of a terminal or a page: what would move the
 * cursor, reorder the line or hide itself becomes an escape. Applying it twice changes nothing.
 */
export function visible(text: string): string {
  return text.replace(HIDDEN, escapeOf);
}
