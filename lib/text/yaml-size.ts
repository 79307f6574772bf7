import { Lexer } from "yaml";

/** The parser takes up to 600 bytes for each, so a short text can still fill the memory. */
const MAX_TOKENS = 200_000;

export const TOO_MANY_VALUES = "has too many values. It may have about 100,000";

/** Where a YAML text passes the bound on its values and their punctuation. Lexing builds nothing, and so is cheap. */
export function findExcessToken(text: string): number | undefined {
  let [tokens, offset] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    // The lexer announces a document or a plain value with a control character that is not in the text.
    const isMarker = token === "\x02" || token === "\x18" || token === "\x1f";
    if (!isMarker && token.trim() !== "" && ++tokens > MAX_TOKENS) return offset;
    if (!isMarker) offset += token.length;
  }
  return undefined;
}
