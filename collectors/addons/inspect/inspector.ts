import { examine } from "./examine";
import type { HostJudge, TextFinding } from "./finding";
import { reveal, type Disguise } from "./reveal";
import { Tally } from "./tally";

/** Input is regrouped into blocks at places that depend on it alone, never on how it arrived. */
const BLOCK = 8192;
/** A window answers for the matches that start in its core, and sees a margin on each side. */
export const CORE = 32_768;
const MARGIN = 4096;

/** The end of a block that only makes sense with what follows. */
// eslint-disable-next-line no-control-regex
const UNFINISHED = /(?:\x1b(?:\[[\d;:?]*)?|\r\0?|[^\0-\x7f]{1,32})$/;
const LONGEST_UNFINISHED = 48;
/** A NUL between words parts them, as in `env -0`. Others are what UTF-16 puts between letters. */
const SEPARATOR = /\0(?<=[^\0]{2}\0)(?=[^\0]{2})/g;

/** Inspects a stream of text in bounded memory. Bytes are read as UTF-8, whatever they say of themselves. */
export class Inspector {
  private readonly decoder = new TextDecoder();
  private readonly tally = new Tally();
  private unread = "";
  private text = "";
  private disguises: Disguise[] = [];
  /** Where in `text` the next core starts, and on which line of the input. */
  private coreStart = 0;
  private line = 1;

  constructor(private readonly allows: HostJudge) {}

  /** In order of first occurrence. Until the end, the list and its counts can grow. */
  get findings(): TextFinding[] {
    return this.tally.findings;
  }

  write(chunk: string | Uint8Array): void {
    this.unread += typeof chunk === "string" ? chunk : this.decoder.decode(chunk, { stream: true });
    while (this.unread.length >= BLOCK) {
      let length =
        BLOCK - (UNFINISHED.exec(this.unread.slice(BLOCK - LONGEST_UNFINISHED, BLOCK))?.[0].length ?? 0);
      if (/[\ud800-\udbff]/.test(this.unread.charAt(length - 1))) length--;
      this.take(length);
    }
  }

  end(): TextFinding[] {
    this.unread += this.decoder.decode();
    this.take(this.unread.length);
    this.examineTo(this.text.length);
    return this.findings;
  }

  private take(length: number): void {
    const { text, disguises } = reveal(
      this.unread.slice(0, length).replace(SEPARATOR, " ").replaceAll("\0", ""),
    );
    this.unread = this.unread.slice(length);
    for (const disguise of disguises) {
      const last = this.disguises.at(-1);
      const next = moved(disguise, this.text.length);
      // Endless invisible text adds no length, and must not add entries either.
      if (last?.end === next.start && last.by === next.by && last.isTagged === next.isTagged)
        last.end = next.end;
      else this.disguises.push(next);
    }
    this.text += text;
    while (this.text.length >= this.coreStart + CORE + MARGIN) this.examineTo(this.coreStart + CORE);
  }

  private examineTo(coreEnd: number): void {
    const text = this.text.slice(0, coreEnd + MARGIN);
    const owned = examine({ text, disguises: this.disguises }, this.allows)
      .filter(({ start }) => start >= this.coreStart && start < coreEnd)
      .sort((a, b) => a.start - b.start);
    let lineEnd = text.indexOf("\n", this.coreStart);
    const lineAt = (position: number): number => {
      for (; lineEnd !== -1 && lineEnd < position; lineEnd = text.indexOf("\n", lineEnd + 1)) this.line++;
      return this.line;
    };
    for (const occurrence of owned) this.tally.add(occurrence, lineAt(occurrence.start));
    lineAt(coreEnd);

    const dropped = Math.max(0, coreEnd - MARGIN);
    this.text = this.text.slice(dropped);
    this.disguises = this.disguises.filter(({ end }) => end > dropped).map((each) => moved(each, -dropped));
    this.coreStart = coreEnd - dropped;
  }
}

function moved(disguise: Disguise, by: number): Disguise {
  return { ...disguise, start: Math.max(0, disguise.start + by), end: disguise.end + by };
}
