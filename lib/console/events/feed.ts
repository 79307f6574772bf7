import { and, asc, between, eq, gte, isNull, lte, sql } from "drizzle-orm";
import { z } from "zod";
import type { Database } from "@/db/client";
import { batches, events, feedHead, runs } from "@/db/schema";
import { awaitWorkerCommits } from "@/db/citus";
import { pageFields } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import { storedEventSchema } from "@/lib/events/stored";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { decodeCursor, encodeCursor } from "../base/paging";
import { requireRole } from "../base/roles";
import { matchingEvents, runsLabelled, toStoredEvent } from "./event-rows";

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
  const head = await positionCommittedBatches(ctx.db);
  // The head is on the coordinator, and the positions that it vouches for are on the workers.
  await awaitWorkerCommits(ctx.db);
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

/** Gives the highest position. */
async function positionCommittedBatches(db: Database): Promise<number> {
  const [waiting] = await db
    .select({ id: batches.id })
    .from(batches)
    .where(isNull(batches.position))
    .limit(1);
  if (!waiting) return (await db.select().from(feedHead))[0]?.position ?? 0;

  return db.transaction(async (tx) => {
    // This takes the row's lock, so readers number batches one at a time.
    await tx
      .insert(feedHead)
      .values({ position: 0 })
      .onConflictDoUpdate({ target: feedHead.id, set: { id: true } });
    // Otherwise a batch that the previous holder numbered could still seem to wait.
    await awaitWorkerCommits(tx);
    const { rows } = await tx.execute<{ position: string }>(sql`
      with numbered as (
        update event_batch set position = (select position from feed_head) + waiting.place
        from (
          select analysis_id, id, row_number() over (order by id) as place from event_batch where position is null
        ) as waiting
        where event_batch.analysis_id = waiting.analysis_id and event_batch.id = waiting.id
        returning 1
      )
      update feed_head set position = position + (select count(*) from numbered) returning position`);
    return Number(rows[0]?.position);
  });
}
