import { and, eq, gte, lt, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, rollups } from "@/db/schema";
import { END_OF_TIME } from "@/lib/events/fields";
import type { EventFilters } from "@/lib/events/filters";
import { MAX_EVENTS_COUNTED } from "@/lib/events/types";
import { matchingDetail, matchingShared } from "./event-rows";
import { newestEvents } from "./newest";
import { ROLLUP_WIDTHS_SECONDS, type Span, tile } from "./spans";

/** A subquery to count from, with `ts`, `severity`, `kind`, `blocked`, `host`, `mode` and `count`. */
export interface Source {
  rows: SQL;
  /** When it gives this many rows, it may have left older ones out. */
  limit: number;
}

export function rollupsCanAnswer(filters: EventFilters): boolean {
  return matchingDetail(filters) === undefined;
}

/** Exact at any size. `ts` is the start of a bucket, which is one of `widths` wide. `also` may name `analysis_id`. */
export function fromRollups(filters: EventFilters, widths = ROLLUP_WIDTHS_SECONDS, also?: SQL): Source {
  const from = filters.since ? Date.parse(filters.since) : 0;
  const to = filters.until ? Date.parse(filters.until) : END_OF_TIME;
  const spans = from < to ? tile(from, to, widths) : [{ from, to }];
  const parts = spans.map((span) => countsIn(span, filters, also));
  return { rows: sql`(${sql.join(parts, sql` union all `)}) as source`, limit: Infinity };
}

/** The newest matching events, with `path_or_addr`, `rule`, `analysis_id` and `run_id` as well. */
export async function fromNewestEvents(
  db: Queryable,
  filters: EventFilters,
  limit = MAX_EVENTS_COUNTED,
): Promise<Source> {
  return {
    rows: sql`(
      select ts, severity, kind, blocked, host, mode, count, path_or_addr, rule, analysis_id, run_id
      from (${await newestEvents(db, { filters, limit })}) as newest
    ) as source`,
    limit,
  };
}

function countsIn({ from, to, widthSeconds }: Span, filters: EventFilters, also?: SQL): SQL {
  const [table, time] = widthSeconds ? [rollups, rollups.bucket] : [events, events.ts];
  const matching = and(
    widthSeconds ? eq(rollups.widthSeconds, widthSeconds) : undefined,
    gte(time, new Date(from)),
    lt(time, new Date(to)),
    matchingShared(table, filters),
    also,
  );
  return sql`select ${time} as ts, severity, kind, blocked, host, mode, count from ${table} where ${matching}`;
}

/** A time as JavaScript counts it. */
export function inMilliseconds(time: SQL): SQL {
  return sql`(extract(epoch from ${time}) * 1000)::float8`;
}
