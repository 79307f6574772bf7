import { REDACTED, redactText } from "./redact";
import { PROGRAM_HINT } from "./secret-options";

export { REDACTED };

const RUN = /[\w+/%=-]{10,}/g;
/** A word, an acronym or a short number, as in `id_ed25519` or `/usr/lib/python3`. */
const PLAIN_PART = /^(?:[A-Z]?[a-z]{0,15}|[A-Z]?[a-z]{2,12}(?:[A-Z][a-z]{2,12}){1,3}|[A-Z]{0,12})\d{0,5}$/;
const TOLD_SECRET = /\b((?:password|passphrase|secret|token|key) (?:is|was):? )\S+/gi;
const FROM_PROGRAM = new RegExp(`${PROGRAM_HINT.source}[^]*`);

/** A key of an unknown kind, a piece of one, or anything encoded. */
function redactOpaque(run: string): string {
  const [, name = "", value = run] = /^([A-Za-z_-]{1,30}=)([^=].*)$/.exec(run) ?? [];
  const isPlain = (text: string): boolean => text.split(/[_+/=-]/).every((part) => PLAIN_PART.test(part));
  if (!isPlain(name)) return REDACTED;
  return isPlain(value) && !value.endsWith("==") ? run : name + REDACTED;
}

/** For a line that is quoted because it is suspect. It gives up more of the text than `redactText` does. */
export function redactExcerpt(line: string): string {
  // In prose or JSON, an earlier quote can make a whole command pass for one word.
  return redactText(line)
    .replace(FROM_PROGRAM, redactText)
    .replace(/[^"'`]+/g, (piece) => (PROGRAM_HINT.test(piece) ? redactText(piece) : piece))
    .replace(TOLD_SECRET, `$1${REDACTED}`)
    .replace(RUN, redactOpaque);
}
