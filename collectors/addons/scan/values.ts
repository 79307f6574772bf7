// What is known of a string before the code runs is text, with one of these noncharacters for each part that is not.
export const UNKNOWN = "\ufdd0";
/** What an ordinary program printed. */
export const OUTPUT = "\ufdd1";
export const DOWNLOADED = "\ufdd2";
export const DECODED = "\ufdd3";
/** The job's own temporary folder, or something that `mktemp` made. */
export const TEMPORARY = "/\ufdd4";

const MARKS = /[\ufdd0-\ufdd3]/g;
/** `a=$a$a` doubles a value on every line. */
const MAX_REMEMBERED_LENGTH = 256 * 1024;

export const isKnown = (value: string): boolean => value.search(MARKS) < 0;
export const fillUnknown = (value: string, filler: string): string => value.replace(MARKS, () => filler);
export const knownStart = (value: string): string => value.split(MARKS, 1)[0] ?? "";

export function bounded(value: string): string {
  return value.length > MAX_REMEMBERED_LENGTH ? UNKNOWN : value;
}

export function environmentValue(name: string): string {
  if (name === "HOME") return "~";
  return name === "TMPDIR" ? TEMPORARY : UNKNOWN;
}

/** As Python joins them: an absolute part starts again. */
export function joinPaths(parts: string[]): string {
  const start = parts.findLastIndex((part) => part.startsWith("/"));
  return parts.slice(Math.max(start, 0)).join("/");
}

const ESCAPES: Record<string, string> = {
  n: "\n",
  t: "\t",
  r: "\r",
  "\n": "",
  "\\": "\\",
  '"': '"',
  "'": "'",
};

/** The backslash escapes that Python, Go and the shell's `$'...'` share. */
export function unescape(text: string): string {
  return text.replace(
    /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}|[^])/g,
    (whole, code: string) => {
      if (/^[0-7]/.test(code)) return String.fromCharCode(parseInt(code, 8));
      return code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole);
    },
  );
}
