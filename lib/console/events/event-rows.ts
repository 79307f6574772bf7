import {
  and,
  arrayContains,
  eq,
  gte,
  inArray,
  isNotNull,
  lt,
  sql,
  type SQL,
  type SQLWrapper,
} from "drizzle-orm";
import { detailOf } from "@/db/packed-detail";
import { events, hashOf, type rollups, runs } from "@/db/schema";
import type { EventFilters } from "@/lib/events/filters";
import type { StoredEvent } from "@/lib/events/stored";

export function toStoredEvent(row: typeof events.$inferSelect): StoredEvent {
  return {
    id: row.id,
    analysis_id: row.analysisId,
    run_id: row.runId,
    host: row.host,
    mode: row.mode,
    seq: row.seq,
    ts: row.ts.toISOString(),
    kind: row.kind,
    path_or_addr: row.pathOrAddr,
    severity: row.severity,
    allowed: row.allowed,
    blocked: row.blocked,
    count: row.count,
    pid: row.pid ?? undefined,
    rule: row.rule ?? undefined,
    raw_detail: detailOf(row),
  };
}

/** The filters on columns that events and rollups both have. */
export function matchingShared(
  table: typeof events | typeof rollups,
  filters: EventFilters,
): SQL | undefined {
  const { analysis_id, severity, kind, blocked, host, mode } = filters;
  return and(
    analysis_id ? eq(table.analysisId, analysis_id) : undefined,
    severity?.length ? inArray(table.severity, severity) : undefined,
    kind?.length ? inArray(table.kind, kind) : undefined,
    blocked === undefined ? undefined : eq(table.blocked, blocked),
    host ? eq(table.host, host) : undefined,
    mode ? eq(table.mode, mode) : undefined,
  );
}

/** The filters that rollups cannot answer. */
export function matchingDetail({
  analysis_id,
  run_id,
  label,
  q,
  target,
  rule,
}: EventFilters): SQL | undefined {
  return and(
    run_id ? eq(events.runId, run_id) : undefined,
    label?.length ? inRunsLabelled(label, analysis_id) : undefined,
    q ? containing(events.pathOrAddr, q) : undefined,
    target ? equalByHash(events.pathOrAddr, target) : undefined,
    rule ? and(isNotNull(events.rule), equalByHash(events.rule, rule)) : undefined,
  );
}

export function matchingEvents(filters: EventFilters): SQL | undefined {
  const { since, until } = filters;
  return and(
    matchingShared(events, filters),
    matchingDetail(filters),
    since ? gte(events.ts, new Date(since)) : undefined,
    until ? lt(events.ts, new Date(until)) : undefined,
  );
}

/** The runs that have every one of these `KEY=VALUE` labels. */
export function runsLabelled(labels: string[]): SQL | undefined {
  const conditions = labels.map((label) => {
    const split = label.indexOf("=");
    return arrayContains(runs.labels, { [label.slice(0, split)]: label.slice(split + 1) });
  });
  return and(...conditions);
}

/**
 * The `offset` keeps it a test of each event. As a join, every event of the labelled runs would be sorted.
 * Naming the analysis lets Citus hand the whole query to one worker.
 */
function inRunsLabelled(labels: string[], analysisId?: string): SQL {
  return sql`exists (select from ${runs}
    where ${runs.analysisId} = ${analysisId || events.analysisId} and ${runs.id} = ${events.runId} and ${runsLabelled(labels)}
    offset 0)`;
}

/** The same test as a list of runs, which is worked out once. */
export const amongRunsLabelled = (labels: string[]): SQL =>
  sql`${events.runId} in (select ${runs.id} from ${runs} where ${runsLabelled(labels)})`;

/** The same as `ilike`, in the form that the trigram index serves. */
export function containing(text: SQLWrapper, part: string): SQL {
  return sql`lower(${text}) like lower(${`%${part.replace(/[\\%_]/g, "\\$&")}%`})`;
}

/** The `case` keeps the planner from taking hash and text for two conditions, and expecting no rows. */
export function equalByHash(column: SQLWrapper, text: SQLWrapper | string): SQL {
  return sql`${hashOf(column)} = ${hashOf(text)} and case when ${column} = ${text} then true else false end`;
}
