import { and, desc } from "drizzle-orm";
import { z } from "zod";
import { events } from "@/db/schema";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { parse } from "@/lib/errors";
import { eventQuerySchema, type EventQuery } from "@/lib/events/filters";
import { storedEventSchema } from "@/lib/events/stored";
import { cutPage, olderThan } from "@/lib/paging";
import { matchingEvents, toStoredEvent } from "./event-rows";

export const eventPageSchema = z.object({
  events: z.array(storedEventSchema),
  next_cursor: z.string().nullable(),
});
export type EventPage = z.infer<typeof eventPageSchema>;

/** Newest first. */
export async function listEvents(ctx: Context, query: EventQuery = {}): Promise<EventPage> {
  requireRole(ctx.actor, "reader");
  const { limit, cursor, ...filters } = parse(eventQuerySchema, query, "bad_request");
  const rows = await ctx.db
    .select()
    .from(events)
    .where(and(matchingEvents(filters), olderThan(cursor, events.ts, events.id, z.int())))
    .orderBy(desc(events.ts), desc(events.id))
    .limit(limit + 1);
  const { page, next_cursor } = cutPage(rows.map(toStoredEvent), limit, (event) => [event.ts, event.id]);
  return { events: page, next_cursor };
}
