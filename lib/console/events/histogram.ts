import { and, eq, gte, lt, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { rollups } from "@/db/schema";
import { END_OF_TIME } from "@/lib/events/fields";
import type { EventFilters } from "@/lib/events/filters";
import { SEVERITIES, type Severity } from "@/lib/events/types";
import { matchingShared } from "./event-rows";
import { fromNewestEvents, fromRollups, inMilliseconds, rollupsCanAnswer } from "./sources";
import { ROLLUP_WIDTHS_SECONDS } from "./spans";
import { type Tally, zeros } from "./tally";

export const barSchema = z.object({
  since: z.iso.datetime(),
  until: z.iso.datetime(),
  by_severity: z.record(z.enum(SEVERITIES), z.number()),
});
export type Bar = z.infer<typeof barSchema>;

type Range = [from: number, to: number];

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const MAX_BARS = 80;
const ROUND_WIDTHS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

function barWidth([from, to]: Range): number {
  const least = (to - from) / MAX_BARS;
  return ROUND_WIDTHS.find((width) => width >= least) ?? Math.ceil(least / DAY) * DAY;
}

const iso = (time: number): string => new Date(Math.min(time, END_OF_TIME - 1)).toISOString();

/** Bars of one round width, side by side, over what `counted` covers. The outer two are cut to the time filters. */
export async function histogram(db: Queryable, filters: EventFilters, counted: Tally): Promise<Bar[]> {
  if (counted.cells.length === 0) return [];
  const range = await rangeOf(db, filters, counted);
  const width = barWidth(range);
  if (!rollupsCanAnswer(filters)) return (await countBars(db, filters, range, width, "events")).bars;
  if (width < MINUTE) {
    // No rollup is this fine. When there are too many events to read, wider bars keep the counts true.
    const { bars, exact } = await countBars(db, filters, range, width, "events");
    if (exact) return bars;
  }
  return (await countBars(db, filters, range, Math.max(width, MINUTE), "rollups")).bars;
}

async function rangeOf(db: Queryable, filters: EventFilters, counted: Tally): Promise<Range> {
  const { since, until } = filters;
  const [first, end] = rollupsCanAnswer(filters)
    ? await minutesWithEvents(db, filters, counted)
    : [counted.first, counted.last + 1];
  // Time that was not counted must not be drawn as if nothing had happened in it.
  const from = since && counted.exact ? Date.parse(since) : first;
  return [from, until ? Date.parse(until) : Math.max(end, since && counted.exact ? Date.now() : 0)];
}

/** Sharpens the tally's range from days to minutes. */
async function minutesWithEvents(db: Queryable, filters: EventFilters, counted: Tally): Promise<Range> {
  const { rows } = await db.execute<{ first: number | null; last: number | null }>(sql`
    select ${inMilliseconds(sql`min(bucket)`)} as first, ${inMilliseconds(sql`max(bucket)`)} as last
    from ${rollups} where ${and(
      eq(rollups.widthSeconds, MINUTE / SECOND),
      gte(rollups.bucket, new Date(Math.floor(counted.first / MINUTE) * MINUTE)),
      lt(rollups.bucket, new Date(counted.last + DAY)),
      matchingShared(rollups, filters),
    )}`);
  return [rows[0]?.first ?? counted.first, (rows[0]?.last ?? counted.last) + MINUTE];
}

async function countBars(
  db: Queryable,
  filters: EventFilters,
  [from, to]: Range,
  width: number,
  table: "events" | "rollups",
): Promise<{ bars: Bar[]; exact: boolean }> {
  const [firstIndex, endIndex] = [Math.floor(from / width), Math.ceil(to / width)];
  const since = Math.max(firstIndex * width, filters.since ? Date.parse(filters.since) : 0);
  const until = Math.min(endIndex * width, filters.until ? Date.parse(filters.until) : END_OF_TIME);
  const inRange = { ...filters, since: iso(since), until: new Date(until).toISOString() };
  // A bucket must lie within one bar.
  const widths = ROLLUP_WIDTHS_SECONDS.filter((seconds) => width % (seconds * SECOND) === 0);
  const source = table === "events" ? await fromNewestEvents(db, inRange) : fromRollups(inRange, widths);

  const { rows } = await db.execute<{ index: number; severity: Severity; count: number; read: number }>(sql`
    select floor(${inMilliseconds(sql`ts`)} / ${width}) as index, severity,
      sum(count)::float8 as count, count(*)::float8 as read
    from ${source.rows} group by 1, 2`);

  const bars = Array.from({ length: endIndex - firstIndex }, (_, offset) => ({
    since: iso(Math.max(since, (firstIndex + offset) * width)),
    until: iso(Math.min(until, (firstIndex + offset + 1) * width)),
    by_severity: zeros(SEVERITIES),
  }));
  for (const { index, severity, count } of rows) {
    const bar = bars[index - firstIndex];
    if (bar) bar.by_severity[severity] = count;
  }
  return { bars, exact: rows.reduce((sum, { read }) => sum + read, 0) < source.limit };
}
