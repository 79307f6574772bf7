import { sql, type SQL, type SQLWrapper } from "drizzle-orm";
import { z } from "zod";
import { instantSchema } from "@/lib/events/fields";
import { AppError } from "./errors";

export function encodeCursor(place: (string | number)[]): string {
  return Buffer.from(JSON.stringify(place)).toString("base64url");
}

export function decodeCursor<Place>(cursor: string, schema: z.ZodType<Place>, field = "cursor"): Place {
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw new AppError("bad_request", `${field}: not a cursor that this list gave out`);
  }
}

/** The rows that follow a cursor, in a list ordered by time and then id, newest first. */
export function olderThan(
  cursor: string | undefined,
  time: SQLWrapper,
  id: SQLWrapper,
  idSchema: z.ZodType<string | number>,
): SQL | undefined {
  if (cursor === undefined) return undefined;
  const [lastTime, lastId] = decodeCursor(cursor, z.tuple([instantSchema, idSchema]));
  return sql`(${time}, ${id}) < (${lastTime}, ${lastId})`;
}

/** Cuts a page from a query for `limit + 1` rows. The extra row only shows that there are more. */
export function cutPage<Row>(
  rows: Row[],
  limit: number,
  placeOf: (row: Row) => [time: string, id: string | number],
): { page: Row[]; next_cursor: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { page: rows.slice(0, limit), next_cursor: last ? encodeCursor(placeOf(last)) : null };
}
