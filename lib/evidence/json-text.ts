/** Hashes cover parsed values, and parsing forgets things: a repeated key, surplus digits, the choice of escapes. */

export type Json = Record<string, unknown>;

const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** Only spaces and tabs count: `trim` would also drop characters that JSON does not allow there. */
export const isBlank = (text: string): boolean => !/[^ \t]/.test(text);

function respelled(json: Json): string | undefined {
  try {
    return JSON.stringify(json);
  } catch {
    // An edit can nest values more deeply than the stack allows.
    return undefined;
  }
}

/** Whether the text, apart from blanks around it, is what `JSON.stringify` writes for its value. */
export function isExactSpelling(text: string, json: Json): boolean {
  return text.trim() === respelled(json);
}

/** For text that may have been laid out anew. A repeated key leaves the value with fewer strings than the text. */
export function repeatsKey(text: string, json: Json): boolean {
  return text.match(STRINGS)?.length !== respelled(json)?.match(STRINGS)?.length;
}
