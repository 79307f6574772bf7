import { z } from "zod";

// Postgres stores neither NUL nor half of a surrogate pair.
const UNSTORABLE = /[\0\p{Surrogate}]/u;
const EVERY_UNSTORABLE = new RegExp(UNSTORABLE, "gu");

/** Replaces what Postgres cannot store with a visible stand-in. */
export function storable(text: string): string {
  if (text.isWellFormed() && !text.includes("\0")) return text;
  return text.replace(EVERY_UNSTORABLE, (found) => (found === "\0" ? "\u2400" : "\ufffd"));
}

export function textSchema(maxLength: number): z.ZodString {
  return z.string().max(maxLength).overwrite(storable);
}

/** Refused instead of repaired, since repair would merge different analyses. */
export const analysisIdSchema = z
  .string()
  .min(1)
  .max(200)
  .refine((id) => !UNSTORABLE.test(id), "must not contain a NUL or a lone surrogate");

export const uuidSchema = z.guid("expected a UUID").toLowerCase();

export const END_OF_TIME = Date.UTC(9999, 0, 1);

/** A time as a collector writes it, which needs no parsing. Parsing every event's time would slow ingest by a tenth. */
const PLAIN_TIME = /^2\d{3}-.{14}\.\d{3}Z$/;

function isInRange(time: string): boolean {
  if (PLAIN_TIME.test(time)) return true;
  const milliseconds = Date.parse(time);
  return milliseconds >= 0 && milliseconds < END_OF_TIME;
}

const inUtc = (time: string): string =>
  !PLAIN_TIME.test(time) && isInRange(time) ? new Date(time).toISOString() : time;
const TIME_FORMAT = "expected a time with a zone, such as 2027-01-05T10:00:00Z";
const TIME_RANGE = "expected a year from 1970 to 9998";

export const instantSchema = z.iso
  .datetime({ offset: true, error: TIME_FORMAT, abort: true })
  .refine(isInRange, TIME_RANGE)
  .overwrite(inUtc);

/** In a filter, a bare date means its midnight in UTC. */
export const timeFilterSchema = z
  .string()
  // An unescaped `+` before the zone reaches us as a space.
  .overwrite((time) =>
    /^\d{4}-\d\d-\d\d$/.test(time) ? `${time}T00:00:00Z` : time.replace(/ (?=\d\d:\d\d$)/, "+"),
  )
  .pipe(instantSchema);

/** Takes `a,b`, a repeated parameter, or an array. */
export function commaList<Item extends z.ZodType>(
  item: Item,
): z.ZodType<z.output<Item>[], string | string[]> {
  return z.preprocess(
    (given: string | string[]) => [given].flat().flatMap((part) => String(part).split(",")),
    z.array(item).max(100),
  );
}

export const MAX_PAGE_SIZE = 1000;

export const pageFields = {
  limit: z.coerce.number<number | string>().int().min(1).max(MAX_PAGE_SIZE).default(100),
  cursor: z.string().max(2000).optional(),
};
