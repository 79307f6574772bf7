import { desc, getTableColumns, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { events } from "@/db/schema";
import { instantSchema } from "@/lib/events/fields";
import { eventQuerySchema, type EventQuery } from "@/lib/events/filters";
import { storedEventSchema } from "@/lib/events/stored";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { cutPage, decodeCursor } from "../base/paging";
import { requireRole } from "../base/roles";
import { toStoredEvent } from "./event-rows";
import { newestEvents } from "./newest";

export const eventPageSchema = z.object({
  events: z.array(storedEventSchema),
  next_cursor: z.string().nullable(),
});
export type EventPage = z.infer<typeof eventPageSchema>;

const placeSchema = z.tuple([instantSchema, z.int()]);

type Row = typeof events.$inferSelect;
const COLUMNS = Object.fromEntries(
  Object.entries(getTableColumns(events)).map(([name, column]) => [name, sql`${column}`.mapWith(column)]),
) as { [Name in keyof Row]: SQL<Row[Name]> };

/** Newest first. */
export async function listEvents(ctx: Context, query: EventQuery = {}): Promise<EventPage> {
  requireRole(ctx.actor, "reader");
  const { limit, cursor, ...filters } = parse(eventQuerySchema, query, "bad_request");
  const before = cursor === undefined ? undefined : decodeCursor(cursor, placeSchema);
  const newest = await newestEvents(ctx.db, { filters, before, limit: limit + 1 });
  // Under the table's own name, its columns are read as usual.
  const rows = await ctx.db
    .select(COLUMNS)
    .from(sql`(${newest}) as ${events}`)
    .orderBy(desc(events.ts), desc(events.id));
  const { page, next_cursor } = cutPage(rows.map(toStoredEvent), limit, (event) => [event.ts, event.id]);
  return { events: page, next_cursor };
}
