import { z } from "zod";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { JSON_LINES } from "@/lib/console/http/download";
import { MAX_PAGE_SIZE } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import type { StoredEvent } from "@/lib/events/stored";
import { EXPORT_FORMATS, type ExportFormat } from "@/lib/events/types";
import { type EventPage, listEvents } from "../list-events";
import { CSV_HEADER, csvRows } from "./csv";
import { toOcsf } from "./ocsf";

export const exportQuerySchema = eventFiltersSchema.extend({
  format: z.enum(EXPORT_FORMATS).default("jsonl"),
  /** Excel needs the mark to read CSV as UTF-8, and many programs trip over it. */
  bom: z.union([z.boolean(), z.stringbool()], "expected true or false").optional(),
});
type ExportQuery = z.input<typeof exportQuerySchema>;

export interface Export {
  pieces: AsyncGenerator<string>;
  fileName: string;
  type: string;
}

interface Writer {
  type: string;
  extension: string;
  header?: string;
  write(events: StoredEvent[]): string;
}

export const CSV_TYPE = "text/csv";
/** An event can be 256 kB, so a whole page as one text would be copied at great cost. */
const EVENTS_A_PIECE = 100;

const jsonLines = (records: object[]): string =>
  records.map((record) => `${JSON.stringify(record)}\n`).join("");

const WRITERS: Record<ExportFormat, Writer> = {
  csv: { type: `${CSV_TYPE}; charset=utf-8`, extension: "csv", header: CSV_HEADER, write: csvRows },
  jsonl: { type: JSON_LINES, extension: "jsonl", write: jsonLines },
  ocsf: { type: JSON_LINES, extension: "ocsf.jsonl", write: (events) => jsonLines(events.map(toOcsf)) },
};

/** Newest first, a page at a time, so that a slow reader holds no connection to the database. */
export async function exportEvents(ctx: Context, query: ExportQuery = {}): Promise<Export> {
  const { format, bom, ...filters } = parse(exportQuerySchema, query, "bad_request");
  const { type, extension, header, write } = WRITERS[format];
  const read = (cursor?: string): Promise<EventPage> =>
    listEvents(ctx, { ...filters, limit: MAX_PAGE_SIZE, cursor });

  function* piecesOf({ events }: EventPage): Generator<string> {
    for (let from = 0; from < events.length; from += EVENTS_A_PIECE)
      yield write(events.slice(from, from + EVENTS_A_PIECE));
  }

  async function* piecesFrom(page: EventPage): AsyncGenerator<string> {
    if (header) yield (bom ? "\ufeff" : "") + header;
    for (; page.next_cursor; page = await read(page.next_cursor)) yield* piecesOf(page);
    yield* piecesOf(page);
  }

  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  // Read before the reply begins, while a refusal or a failure can still be a problem document.
  return { pieces: piecesFrom(await read()), fileName: `events-${stamp}.${extension}`, type };
}
