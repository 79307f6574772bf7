import { and, between, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { events } from "@/db/schema";
import { storedEventSchema } from "@/lib/events/stored";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { toStoredEvent } from "../events/event-rows";
import { eventsOf, MAX_EVENTS_READ, STABLE_ADDRESS, stablePath } from "./event-sql";
import { getRun } from "./get";

const PAGE_SIZE = 50;
const seqSchema = z.coerce.number<number | string>().int().min(1);

export const excerptQuerySchema = z.object({
  from: seqSchema.default(1),
  to: seqSchema.optional(),
  pid: z.coerce.number<number | string>().pipe(z.int32()).optional(),
  /** The `seq` of an event whose target the others must share. */
  target_of: seqSchema.optional(),
});
type ExcerptQuery = z.input<typeof excerptQuerySchema>;

export const excerptSchema = z.object({ events: z.array(storedEventSchema), next_from: z.int().nullable() });
export type Excerpt = z.infer<typeof excerptSchema>;

const TARGET = sql`case when kind in ('fs_read', 'fs_write') then ${stablePath(sql`path_or_addr`)}
  else ${STABLE_ADDRESS} end`;

/** A run's events in order of `seq`. A page looks only so far ahead, so an empty one need not be the last. */
export async function getRunExcerpt(ctx: Context, id: string, query: ExcerptQuery = {}): Promise<Excerpt> {
  const run = await getRun(ctx, id);
  const { from, to = Infinity, pid, target_of } = parse(excerptQuerySchema, query, "bad_request");
  const end = Math.min(to, run.event_count + run.missing_events + run.rejected_events);
  const reach = Math.min(end, from + MAX_EVENTS_READ - 1);
  const rows = await ctx.db
    .select()
    .from(events)
    .where(
      and(
        eq(events.analysisId, run.analysis_id),
        eq(events.runId, run.id),
        between(events.seq, from, reach),
        pid === undefined ? undefined : eq(events.pid, pid),
        target_of
          ? sql`${TARGET} = (select ${TARGET} from ${eventsOf(run)} and seq = ${target_of})`
          : undefined,
      ),
    )
    .orderBy(events.seq)
    .limit(PAGE_SIZE + 1);
  return {
    events: rows.slice(0, PAGE_SIZE).map(toStoredEvent),
    next_from: rows[PAGE_SIZE]?.seq ?? (reach < end ? reach + 1 : null),
  };
}
