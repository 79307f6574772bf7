import { type Options, stringify } from "csv-stringify/sync";
import { describeEvent } from "@/lib/events/describe";
import type { StoredEvent } from "@/lib/events/stored";

/** Every cell is quoted, so a download that is cut off inside a cell ends in an unclosed quote. */
const DIALECT: Options = { quoted: true, quoted_empty: true, record_delimiter: "windows" };

/** Excel spills a cell of over 32,767 characters into the next row, where it could begin a formula. */
const MAX_CELL_LENGTH = 32_000;
const CUT_MARK = "… (cut; the JSON Lines export has it whole)";

/** A spreadsheet set to split at semicolons or tabs sees a new cell after each, and after a line break. */
const FORMULA_START = /^(?=[\t\r])|(?<=^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;

/** Some spreadsheets split cells at a semicolon. In JSON one can only be in a string, so it is escaped. */
const jsonCell = (value: object): string => JSON.stringify(value).replaceAll(";", "\\u003b");

const COLUMNS: Record<string, (event: StoredEvent) => string | number | boolean | undefined> = {
  ts: (event) => event.ts,
  severity: (event) => event.severity,
  kind: (event) => event.kind,
  path_or_addr: (event) => event.path_or_addr,
  allowed: (event) => event.allowed,
  blocked: (event) => event.blocked,
  count: (event) => event.count,
  rule: (event) => event.rule,
  pid: (event) => event.pid,
  analysis_id: (event) => event.analysis_id,
  run_id: (event) => event.run_id,
  seq: (event) => event.seq,
  host: (event) => event.host,
  mode: (event) => event.mode,
  id: (event) => event.id,
  summary: (event) => describeEvent(event),
  raw_detail: (event) => event.raw_detail && jsonCell(event.raw_detail),
};

function cellOf(value: string | number | boolean = ""): string {
  if (typeof value !== "string") return String(value);
  const text = value.replace(FORMULA_START, "'");
  return text.length > MAX_CELL_LENGTH ? text.slice(0, MAX_CELL_LENGTH).toWellFormed() + CUT_MARK : text;
}

export const CSV_HEADER = `${Object.keys(COLUMNS).join()}\r\n`;

export function csvRows(events: StoredEvent[]): string {
  const readers = Object.values(COLUMNS);
  return stringify(
    events.map((event) => readers.map((read) => cellOf(read(event)))),
    DIALECT,
  );
}
