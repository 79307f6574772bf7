import { REDACTED, redactArguments, redactText } from "@/lib/text/redact";

const MAX_LENGTH = 160;
/** Well beyond what is shown, so that a secret which straddles the cut is still recognised. */
const READ_LENGTH = 4096;
const QUOTED = /(?<=[[(,]\s{0,40}["'])[^"'\n]*(?=["']\s{0,40}[,)\]])/g;

/** For a command that is written as a list of strings, such as `["--password", "x"]`. */
function redactLists(code: string): string {
  const redacted = redactArguments(code.match(QUOTED) ?? []).values();
  return code.replace(QUOTED, (word) => redacted.next().value ?? word);
}

/** Quotes pieces of one text. */
export class Excerpts {
  private redactedWhole: string | undefined;

  constructor(private readonly whole: string) {}

  /**
   * `texts` are a piece of code, then each piece that holds it as a value. One is shown only if it is still there
   * once the whole is redacted: alone, a line of a key or a value put in for a variable does not look secret.
   */
  of(texts: string[]): string {
    const whole = (this.redactedWhole ??= redactText(this.whole));
    const survives = (text: string): boolean =>
      text
        .slice(0, MAX_LENGTH * 2)
        .split(REDACTED)
        .every((piece) => whole.includes(piece.replace(/^\W+/, "")));
    const shown =
      texts.map((text) => redactText(text.trim().slice(0, READ_LENGTH))).find(survives) ?? REDACTED;
    const line = redactLists(shown).replace(/\s+/g, " ");
    const characters = [...line];
    return characters.length > MAX_LENGTH ? `${characters.slice(0, MAX_LENGTH - 1).join("")}…` : line;
  }
}
