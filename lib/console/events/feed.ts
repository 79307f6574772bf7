import { and, asc, between, eq, gte, lte, sql } from "drizzle-orm";
import { z } from "zod";
import { batches, events, runs } from "@/db/schema";
import { pageFields } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import { storedEventSchema } from "@/lib/events/stored";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { decodeCursor, encodeCursor } from "../base/paging";
import { requireRole } from "../base/roles";
import { matchingEvents, runsLabelled, toStoredEvent } from "./event-rows";
import { advanceFeedHead } from "./feed-head";

export const feedQuerySchema = eventFiltersSchema.extend({
  /** A cursor, or `now` to skip what is already stored. Without it the feed starts at the first event. */
  after: pageFields.cursor,
  limit: pageFields.limit.unwrap().default(1000),
});
type FeedQuery = z.input<typeof feedQuerySchema>;

export const feedPageSchema = z.object({ events: z.array(storedEventSchema), cursor: z.string() });
export type FeedPage = z.infer<typeof feedPageSchema>;

/** A batch's position, and the last `seq` already given from that batch. */
const placeSchema = z.tuple([z.int().min(0), z.int().min(0)]);

/**
 * Every event exactly once. Ids cannot give that, because they commit out of order. So a batch gets its
 * position only after it has committed, and a slow writer lands after every cursor handed out meanwhile.
 */
export async function readFeed(ctx: Context, query: FeedQuery = {}): Promise<FeedPage> {
  requireRole(ctx.actor, "reader");
  const { after, limit, label, ...filters } = parse(feedQuerySchema, query, "bad_request");
  const head = await advanceFeedHead(ctx.db);
  const caughtUp = encodeCursor([head + 1, 0]);
  if (after === "now") return { events: [], cursor: caughtUp };

  const [position, seq] = after ? decodeCursor(after, placeSchema, "after") : [0, 0];
  if (position > head + 1) throw new AppError("bad_request", "after: this cursor is from another database");

  // The limit keeps Postgres walking batch by batch, instead of joining and sorting all events.
  const inBatch = ctx.db
    .select()
    .from(events)
    .where(
      and(
        eq(events.analysisId, batches.analysisId),
        eq(events.runId, batches.runId),
        between(events.seq, batches.firstSeq, batches.lastSeq),
        eq(events.batchId, batches.id),
        sql`(${batches.position}, ${events.seq}) > (${position}, ${seq})`,
        matchingEvents(filters),
      ),
    )
    .orderBy(asc(events.seq))
    .limit(limit)
    .as("event");
  const isLabelled = label?.length
    ? sql`exists (select from ${runs}
        where ${runs.analysisId} = ${batches.analysisId} and ${runs.id} = ${batches.runId} and ${runsLabelled(label)})`
    : undefined;
  const rows = await ctx.db
    .select()
    .from(batches)
    .crossJoinLateral(inBatch)
    .where(and(gte(batches.position, position), lte(batches.position, head), isLabelled))
    .orderBy(asc(batches.position), asc(inBatch.seq))
    .limit(limit);

  const last = rows[limit - 1];
  return {
    events: rows.map((row) => toStoredEvent(row.event)),
    cursor: last ? encodeCursor([Number(last.event_batch.position), last.event.seq]) : caughtUp,
  };
}
