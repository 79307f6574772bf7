/** Queries for the newest matching events, which read about as much of a large table as of a small one. */
import { and, eq, gt, gte, lt, lte, sql, type SQL } from "drizzle-orm";
import { events, rollups } from "@/db/schema";
import type { EventFilters } from "@/lib/events/filters";
import { matchingDetail, matchingEvents, matchingShared } from "./event-rows";

export interface Wanted {
  filters: EventFilters;
  /** Only events older than this place. */
  before?: [ts: string, id: number];
  limit: number;
}

/** Values that have an index in time order, and whose events together are all that one filter matches. */
export interface Keys {
  /** A query with the column `key`. It may repeat a value. */
  rows: SQL;
  answers: keyof EventFilters;
  having(key: SQL): SQL;
  /** True of the events of every key that the query gives, and perhaps of a few more. */
  havingAny(keys: SQL): SQL;
}

export interface Walks {
  /** Goes back in time until it has enough. */
  walk(wanted: Wanted): SQL;
  /** Merges the newest events of every key. */
  walkEachKey(wanted: Wanted, keys: Keys): SQL;
  /** Whether a row that a walk gave matches these filters. */
  testOfRow(filters: Pick<EventFilters, "q" | "label" | "analysis_id">): SQL | undefined;
}

export const ON_ONE_NODE: Walks = { walk, walkEachKey, testOfRow: matchingDetail };

export function matchingWanted({ filters, before }: Wanted, within?: SQL): SQL {
  const older = before && sql`(${events.ts}, ${events.id}) < (${before[0]}, ${before[1]})`;
  return and(matchingEvents(filters), older, within) ?? sql`true`;
}

const [DAY, MINUTE] = [86_400, 60];

function walk(wanted: Wanted): SQL {
  return oneIndexServes(wanted.filters) ? scan(wanted) : scanBuckets(wanted, [DAY, MINUTE]);
}

function walkEachKey(all: Wanted, keys: Keys): SQL {
  const wanted = { ...all, filters: { ...all.filters, [keys.answers]: undefined } };
  const { limit } = wanted;
  const ofKey = keys.having(sql`keys.key`);
  const recentEnough = sql`${events.ts} >= (select ts from oldest)`;
  // Only the keys with the newest events can reach the page, and any `limit` events bound how far back to read.
  return sql`
    with leading_keys as materialized (
      select key from (select distinct key from (${keys.rows}) as found) as keys,
        lateral (${scan({ ...wanted, limit: 1 }, ofKey)}) as head
      order by head.ts desc, head.id desc limit ${limit}
    ),
    oldest as (
      select case when count(*) = ${limit} then min(ts) else '-infinity' end as ts
      from (select ts from leading_keys as keys, lateral (${scan(wanted, ofKey)}) as event limit ${limit}) as enough
    )
    select event.* from leading_keys as keys, lateral (${scan(wanted, and(ofKey, recentEnough))}) as event
    order by ts desc, id desc limit ${limit}`;
}

function oneIndexServes(filters: EventFilters): boolean {
  const { analysis_id, host, blocked, mode, kind = [], severity = [] } = filters;
  if (filters.run_id || filters.target) return true;
  const values = [analysis_id, host, blocked, ...kind, ...severity].filter((value) => value !== undefined);
  return mode === undefined && values.length <= 1;
}

function scan(wanted: Wanted, within?: SQL): SQL {
  // A planner that knows the limit, and expects fewer rows than that, fetches and sorts all that match.
  return sql`select * from ${events} where ${matchingWanted(wanted, within)}
    order by ts desc, id desc limit (select ${wanted.limit}::bigint)`;
}

/** Visits only the days, and in them the minutes, in which rollups count a match. */
function scanBuckets(wanted: Wanted, [width, ...narrower]: number[], within?: [SQL, SQL]): SQL {
  const inside = (time: SQL): SQL | undefined => within && and(gte(time, within[0]), lt(time, within[1]));
  if (width === undefined) return scan(wanted, inside(sql`${events.ts}`));

  const { filters, before, limit } = wanted;
  const matching = and(
    eq(rollups.widthSeconds, width),
    matchingShared(rollups, filters),
    inside(sql`${rollups.bucket}`),
    filters.since ? gt(rollups.bucket, new Date(Date.parse(filters.since) - width * 1000)) : undefined,
    filters.until ? lt(rollups.bucket, new Date(filters.until)) : undefined,
    before && lte(rollups.bucket, new Date(before[0])),
  );
  const buckets = sql.identifier(`buckets_${width}`);
  const start = sql`${buckets}.bucket`;
  const end = sql`${start} + make_interval(secs => ${width})`;
  return sql`
    select event.* from (
      select distinct bucket from ${rollups} where ${matching} order by bucket desc
    ) as ${buckets}, lateral (${scanBuckets(wanted, narrower, [start, end])}) as event
    order by ${start} desc, ts desc, id desc limit (select ${limit}::bigint)`;
}
