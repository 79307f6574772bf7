import { MAX_PAGE_SIZE } from "@/lib/events/fields";
import { IMPORT_FORMATS, type ImportFormat } from "@/lib/events/imported";
import { BadLines } from "./bad-lines";
import { BadRecord, UnreadableFile } from "./error";
import { assay } from "./formats/assay";
import { falco } from "./formats/falco";
import { goccia } from "./formats/goccia";
import { jsonl } from "./formats/jsonl";
import { koda } from "./formats/koda";
import { tetragon } from "./formats/tetragon";
import { ViolationBlocks } from "./formats/violations";
import { JsonRecords } from "./json-records";
import type { LineOf, RecordFormat, RawEvent } from "./raw-event";
import { isFields, listOf, type Fields } from "./values";
import { looksLikeYamlProfile, MAX_YAML_LENGTH, readYamlProfile } from "./yaml-profile";

type RecordFormatName = Exclude<ImportFormat, "violations">;

/** The least particular shape comes last. */
const FORMATS: Record<RecordFormatName, RecordFormat> = { jsonl, goccia, assay, falco, koda, tetragon };
const FORMAT_NAMES = Object.keys(FORMATS) as RecordFormatName[];

/** A record of another format can quote a block, so a block decides only once this much of it has come. */
const MAX_HELD_LENGTH = 2 ** 20;

export interface Reading {
  format: ImportFormat;
  badLines: BadLines;
  unobserved: string[];
  notes: string[];
}

/** Gives each raw event in a file's text to `take`. Without a format, the first record that is known decides it. */
export async function readRawEvents(
  text: AsyncIterable<string>,
  format: ImportFormat | undefined,
  take: (rawEvent: RawEvent) => void,
): Promise<Reading> {
  const reader = new Reader(format, take);
  for await (const piece of text) reader.write(piece);
  return reader.end();
}

/** Until the format is known, the text is read as JSON, searched for blocks and kept for YAML, all at once. */
class Reader {
  private readonly badRecords = new BadLines();
  private readonly badDenials = new BadLines();
  private readonly unobserved = new Set<string>();
  private readonly held: RawEvent[] = [];
  private heldLength = 0;
  private head = "";
  /** The first characters that are not blank, with any run of empty arrays as one. */
  private marks = "";
  private hasLostBytes = false;
  private readRecord: ReturnType<RecordFormat["open"]> | undefined;

  private readonly records = new JsonRecords({
    record: (record, line) => this.takeRecord(record, () => line),
    bad: (line, message) => this.badRecords.add(line, message),
  });
  private readonly blocks = new ViolationBlocks({
    rawEvent: (rawEvent) => this.takeDenial(rawEvent),
    bad: (line, message) => this.badDenials.add(line, message),
  });

  constructor(
    private format: ImportFormat | undefined,
    private readonly take: (rawEvent: RawEvent) => void,
  ) {}

  write(text: string): void {
    if (this.marks.length <= "[][".length)
      this.marks = (this.marks + text.replace(/\s/g, "")).replace(/^(\[\])+/, "[]").slice(0, "[][]".length);
    this.hasLostBytes ||= text.includes("\uFFFD");
    if (!this.readRecord && this.head.length <= MAX_YAML_LENGTH) this.head += text;
    if (this.format !== "violations") this.records.write(text);
    if (this.mayBe("violations")) this.blocks.write(text);
  }

  end(): Reading {
    if (this.format !== "violations") this.records.end();
    if (this.mayBe("violations")) this.blocks.end();
    const notes = this.hasLostBytes
      ? [
          "Some bytes were not UTF-8 or UTF-16 text, and are shown as \uFFFD. Save the file as UTF-8 to keep them.",
        ]
      : [];

    if (!this.readRecord && this.mayBe("assay") && looksLikeYamlProfile(this.head))
      return this.readAsYaml(notes);
    if (!this.format && this.blocks.hasSeenBlock) this.settleOnBlocks();
    if (this.format === "violations") {
      if (!this.blocks.hasSeenBlock) notes.push("The text has no <sandbox_violations> block.");
      return { format: this.format, badLines: this.badDenials, unobserved: [], notes };
    }
    // Only nothing or an empty array is a quiet run. The search for records also passes over NULs and stray brackets.
    if (!this.readRecord && this.marks !== "" && this.marks !== "[]") throw this.unknownFormat();
    if (!this.format) {
      this.format = this.marks === "" ? "goccia" : "koda";
      notes.push(
        `The file has no records. It is taken as ${this.format}, which writes that for a quiet run.`,
      );
    }
    return { format: this.format, badLines: this.badRecords, unobserved: [...this.unobserved], notes };
  }

  private mayBe(format: ImportFormat): boolean {
    return (this.format ?? format) === format;
  }

  private readAsYaml(notes: string[]): Reading {
    const { record, lineOf } = readYamlProfile(this.head);
    // They were faults only as JSON.
    this.badRecords.clear();
    this.takeRecord(record, lineOf);
    if (!this.readRecord) throw this.unknownFormat();
    return { format: "assay", badLines: this.badRecords, unobserved: [...this.unobserved], notes };
  }

  private takeRecord(record: Fields, lineOf: LineOf): void {
    const found = FORMAT_NAMES.find((name) => this.mayBe(name) && FORMATS[name].recognises(record));
    if (!found) return this.takeUnknown(record, lineOf);
    this.format = found;
    this.readRecord ??= FORMATS[found].open({
      rawEvent: this.take,
      bad: (line, message) => this.badRecords.add(line, message),
      unobserved: (kinds) => kinds.forEach((kind) => this.unobserved.add(kind)),
    });
    try {
      this.readRecord(record, lineOf);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.badRecords.add(lineOf(), error.message);
    }
  }

  private takeUnknown(record: Fields, lineOf: LineOf): void {
    // A saved page of the API.
    const page = listOf(record.events);
    if (page.length > 0 && page.length <= MAX_PAGE_SIZE && page.every(isFields))
      return page.forEach((event) => this.takeRecord(event, lineOf));
    const other = FORMAT_NAMES.find((name) => FORMATS[name].recognises(record));
    const message = other
      ? `This record is in the format ${other}, not ${this.format}.`
      : `This record lacks the fields of ${this.format ?? "any known format"}.`;
    this.badRecords.add(lineOf(), message);
  }

  private takeDenial(rawEvent: RawEvent): void {
    if (this.format) return this.take(rawEvent);
    this.held.push(rawEvent);
    this.heldLength += JSON.stringify(rawEvent).length;
    if (this.heldLength > MAX_HELD_LENGTH) this.settleOnBlocks();
  }

  private settleOnBlocks(): void {
    this.format = "violations";
    for (const rawEvent of this.held.splice(0)) this.take(rawEvent);
  }

  private unknownFormat(): UnreadableFile {
    const [first] = this.badRecords.first;
    const lead = this.format
      ? `No record is in the format ${this.format}.`
      : "The file is in no known format.";
    const cause = first ? ` Line ${first.line}: ${first.message}` : "";
    return new UnreadableFile(
      `${lead}${cause} The formats are ${IMPORT_FORMATS.join(", ")}, each plain or gzip.`,
    );
  }
}
