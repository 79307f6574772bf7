import type { Fields } from "./values";

const MAX_RECORD_LENGTH = 4 * 2 ** 20;
const MAX_DEPTH = 200;

const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST, MARK] = [
  ...'\n ",\\{}[]\uFEFF',
].map((character) => character.charCodeAt(0)) as [number, number, ...number[]];

const CUT_SHORT = "This record is cut short.";

export interface RecordSink {
  record(record: Fields, line: number): void;
  bad(line: number, message: string): void;
}

interface OpenRecord {
  line: number;
  /** Of the line that it starts on. */
  indent: number;
  /** What earlier pieces of the text held of it. */
  pieces: string[];
  length: number;
  depth: number;
  /** More than the brace is on its first line. */
  isCompact: boolean;
  /** The record's keys are not indented past its opening brace, so indentation cannot show where it ends. */
  isFlat: boolean;
  fault?: string;
}

/**
 * Finds the JSON objects in a text: one a line, pretty-printed, or in an array. Streaming parsers stop at the
 * first fault, so this finds only where each object ends, leaves the rest to `JSON.parse`, and carries on.
 */
export class JsonRecords {
  private line = 1;
  private indent = 0;
  private atLineStart = true;
  private open: OpenRecord | undefined;
  private inString = false;
  private isEscaped = false;
  /** The lists that are open round the records. */
  private lists = 0;
  /** The number of `[` since the last record. Each may open a list of records, or start a line of plain text. */
  private possibleLists = 0;
  private isSkipping = false;
  /** The line to report if the text ends inside an array. Undefined when the latest character was a `]`. */
  private unclosedOn: number | undefined;

  constructor(private readonly sink: RecordSink) {}

  write(text: string): void {
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === NEWLINE) this.endLine();
      else if (this.inString) {
        if (this.isEscaped) this.isEscaped = false;
        else if (code === BACKSLASH) this.isEscaped = true;
        else if (code === QUOTE) this.inString = false;
      } else if (code <= SPACE || code === MARK) {
        if (this.atLineStart && code !== MARK) this.indent++;
      } else {
        if (this.atLineStart) this.startLine(code);
        this.unclosedOn = code === CLOSE_LIST ? undefined : this.line;
        if (!this.open) {
          this.readBetween(code);
          from = at;
        } else if (this.readWithin(this.open, code)) this.close(this.open, text.slice(from, at + 1));
      }
    }
    if (this.open) keep(this.open, text.slice(from));
  }

  end(): void {
    if (!this.open && this.lists + this.possibleLists > 0 && this.unclosedOn)
      this.sink.bad(this.unclosedOn, "The array is never closed, so it may be cut short.");
    this.abandon();
  }

  private endLine(): void {
    if (this.inString && this.open?.isCompact) this.abandon();
    this.line++;
    this.indent = 0;
    this.atLineStart = true;
    this.inString = this.isEscaped = this.isSkipping = false;
  }

  /** A brace that stands as far left as the open record's own starts the next one. */
  private startLine(code: number): void {
    this.atLineStart = false;
    const { open } = this;
    if (!open) return;
    if (this.indent > open.indent) return;
    if (code === OPEN_OBJECT && !open.isFlat) this.abandon();
    else if (code === QUOTE && !open.isCompact) open.isFlat = true;
  }

  private readBetween(code: number): void {
    if (code === OPEN_OBJECT && (!this.isSkipping || this.lists > 0)) {
      const { line, indent } = this;
      this.open = { line, indent, pieces: [], length: 0, depth: 1, isCompact: false, isFlat: false };
      this.lists += this.possibleLists;
      this.possibleLists = 0;
      this.isSkipping = false;
    } else if (this.isSkipping || code === COMMA) return;
    else if (code === CLOSE_LIST) {
      if (this.possibleLists > 0) this.possibleLists--;
      else if (this.lists > 0) this.lists--;
    } else if (code !== OPEN_LIST) this.skipLine("This line is not a JSON object.");
    else if (this.lists + ++this.possibleLists > MAX_DEPTH) {
      this.lists = 0;
      this.skipLine(`This array is nested deeper than ${MAX_DEPTH} levels.`);
    }
  }

  private skipLine(message: string): void {
    this.isSkipping = true;
    this.possibleLists = 0;
    this.sink.bad(this.line, message);
  }

  /** True at the record's end. */
  private readWithin(open: OpenRecord, code: number): boolean {
    if (this.line === open.line) open.isCompact = true;
    if (code === QUOTE) this.inString = true;
    else if (code === CLOSE_OBJECT || code === CLOSE_LIST) open.depth--;
    else if ((code === OPEN_OBJECT || code === OPEN_LIST) && ++open.depth > MAX_DEPTH)
      open.fault ??= `This record is nested deeper than ${MAX_DEPTH} levels.`;
    return open.depth === 0;
  }

  private close(open: OpenRecord, lastPiece: string): void {
    this.open = undefined;
    keep(open, lastPiece);
    if (open.fault) return this.sink.bad(open.line, open.fault);
    let record: Fields;
    try {
      record = JSON.parse(open.pieces.join(""));
    } catch {
      // The parser's own message quotes the text, which may hold a secret.
      return this.sink.bad(open.line, "This record is not valid JSON.");
    }
    this.sink.record(record, open.line);
  }

  private abandon(): void {
    if (this.open) this.sink.bad(this.open.line, this.open.fault ?? CUT_SHORT);
    this.open = undefined;
  }
}

function keep(open: OpenRecord, piece: string): void {
  open.length += piece.length;
  if (open.length > MAX_RECORD_LENGTH)
    open.fault ??= `This record is longer than ${MAX_RECORD_LENGTH / 2 ** 20} MB.`;
  if (open.fault) open.pieces = [];
  else open.pieces.push(piece);
}
