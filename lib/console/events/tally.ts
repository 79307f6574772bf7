import { sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import type { EventFilters } from "@/lib/events/filters";
import type { EventKind, RunMode, Severity } from "@/lib/events/types";
import { fromNewestEvents, fromRollups, inMilliseconds, rollupsCanAnswer } from "./sources";

/** The attempts that share one value of every facet. */
export type Cell = {
  severity: Severity;
  kind: EventKind;
  blocked: boolean;
  host: string;
  mode: RunMode;
  count: number;
};

export interface Tally {
  cells: Cell[];
  /** Otherwise only the newest events were counted, and each count is a lower bound. */
  exact: boolean;
  /** The earliest and latest time counted. From rollups these are the starts of buckets, up to a day early. */
  first: number;
  last: number;
}

export async function tally(db: Queryable, filters: EventFilters): Promise<Tally> {
  const source = rollupsCanAnswer(filters) ? fromRollups(filters) : await fromNewestEvents(db, filters);
  const { rows } = await db.execute<Cell & { read: number; first: number; last: number }>(sql`
    select severity, kind, blocked, host, mode, sum(count)::float8 as count, count(*)::float8 as read,
      ${inMilliseconds(sql`min(ts)`)} as first, ${inMilliseconds(sql`max(ts)`)} as last
    from ${source.rows}
    group by severity, kind, blocked, host, mode`);
  return {
    cells: rows,
    exact: rows.reduce((sum, { read }) => sum + read, 0) < source.limit,
    first: rows.reduce((time, { first }) => Math.min(time, first), Infinity),
    last: rows.reduce((time, { last }) => Math.max(time, last), -Infinity),
  };
}

export function zeros<Key extends string>(keys: readonly Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;
}
