import { basename, extname } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { PYTHON, SHELL } from "./commands/interpreters";
import { innermostCommand } from "./commands/wrappers";
import type { ScanFinding, ScanLanguage } from "./finding";
import { byName } from "./site";

/** A notebook's outputs can be large. Code has a lower limit of its own. */
export const MAX_SOURCE_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;
const BY_EXTENSION = byName<ScanLanguage>({
  ".py .pyw": "python",
  ".sh .bash": "bash",
  ".go": "go",
  ".ipynb": "notebook",
});

/** By the `#!` line, which is what the kernel goes by, or else by the name. */
export function languageOf(path: string, text: string): ScanLanguage | undefined {
  const line = /^\uFEFF?#!(.*)/.exec(text)?.[1];
  const byExtension = BY_EXTENSION.get(extname(path).toLowerCase());
  if (line === undefined) return byExtension;
  const name = basename(innermostCommand(line.trim().split(/\s+/))[0] ?? "");
  return PYTHON.test(name) ? "python" : SHELL.test(name) ? "bash" : byExtension;
}

/** Encodings in which every ASCII byte is that character, so that UTF-8 shows all the code. */
const ASCII_SAFE =
  /^(?:utf-?8|u8|(?:us-)?ascii|latin|l1$|iso-?(?:8859|latin)|(?:cp|windows)-?(?:125\d|437|85\d)|koi8|euc|mac)/;

/** The text, or the rest of a sentence that says why there is none. */
export function decodeSource(bytes: Buffer): { text: string } | { fault: string } {
  if (bytes.length > MAX_SOURCE_BYTES) return { fault: "is over 64 MB" };
  const text = legacyHookDecode(bytes);
  if (text.includes("\0")) return { fault: "is not text" };
  // Python obeys this line, and in UTF-7 a comment can hold a line break.
  const declared = /^(?:.*\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)/.exec(
    text.slice(0, CHUNK_BYTES),
  )?.[1];
  const isSafe = declared === undefined || ASCII_SAFE.test(declared.toLowerCase().replaceAll("_", "-"));
  return isSafe ? { text } : { fault: "declares an encoding that could hide code" };
}

export function notScanned(fault: string): ScanFinding {
  return { type: "not_scanned", level: "error", line: 1, excerpt: "", reason: `The file ${fault}.` };
}

export function withPlainLines(text: string, language: ScanLanguage): string {
  if (language === "python") return text.replace(/\r\n?/g, "\n");
  // In a shell, a backslash before CR LF escapes the CR, and so joins no lines.
  return (language === "bash" ? text.replaceAll("\\\r\n", "\\_\n") : text).replaceAll("\r\n", "\n");
}
