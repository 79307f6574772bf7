import type { Span } from "./finding";
import { rewrite, type Rewritten } from "./spans";

export interface Disguise extends Span {
  by: "invisible_characters" | "lookalike_characters";
  /** It was written in Unicode's tag characters, which a model reads and a person cannot see. */
  isTagged: boolean;
}

export interface Revealed extends Rewritten {
  /** In order. One that left no character behind has no length. */
  disguises: Disguise[];
}

/** A terminal's escape, a line end, padding, or whatever is not printable ASCII. */
// eslint-disable-next-line no-control-regex
const UNUSUAL = /\x1b\[[\d;:?]{0,40}[@-~]|\r\n?|[ \t]{9,}|\x1b|[^\t\n\r\x1b -~]+/g;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
const TAG = /[\u{e0020}-\u{e007e}]/gu;
const TAG_OFFSET = 0xe0000;
/** The one proper use of tags: the flags of regions, such as Scotland. */
const FLAG = /(?<=\u{1f3f4})[\u{e0030}-\u{e0039}\u{e0061}-\u{e007a}]{3,6}\u{e007f}/gu;

/** Cyrillic and Greek letters, and the Latin ones that they pass for. */
const FOREIGN = "аеорсухіѕјԁАВЕКМНОРСТХІЅοινρΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
const LATIN = "aeopcyxisjdABEKMHOPCTXISoivpABEZHIKMNOPTYX";
const LOOKALIKE = new RegExp(`[${FOREIGN}]`, "g");
const LETTER = /[A-Za-z]/;

const untag = (tag: string): string => String.fromCharCode((tag.codePointAt(0) ?? 0) - TAG_OFFSET);

/** Text as a model would understand it. With `isBytes`, each character of the source is a byte of UTF-8. */
export function reveal(source: string, isBytes = false): Revealed {
  const disguises: Disguise[] = [];
  const rewritten = rewrite(source, UNUSUAL, (found, from, start) => {
    if (found.startsWith("\r")) return "\n";
    if (found.startsWith("\x1b[")) return "";
    if (/^[ \t\v\f]+$/.test(found)) return " ";

    const written = (isBytes ? Buffer.from(found, "latin1").toString() : found).replace(FLAG, "");
    const untagged = written.replace(TAG, untag);
    const seen = untagged.replace(INVISIBLE, "");
    let plain = seen.normalize("NFKC");
    // Replace look-alike letters only inside a Latin word, or real Russian text would be garbled.
    if (LETTER.test(source.charAt(from - 1) + source.charAt(from + found.length))) {
      plain = plain.replace(LOOKALIKE, (letter) => LATIN.charAt(FOREIGN.indexOf(letter)));
    }
    const span = { start, end: start + plain.length, isTagged: untagged !== written };
    if (seen !== written) disguises.push({ ...span, by: "invisible_characters" });
    else if (plain !== seen && LETTER.test(plain)) disguises.push({ ...span, by: "lookalike_characters" });
    return plain;
  });
  return { ...rewritten, disguises };
}
