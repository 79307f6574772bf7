import { and, arrayContains, eq, gte, ilike, inArray, lt, sql, type SQL } from "drizzle-orm";
import { events, type rollups, runs } from "@/db/schema";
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
    raw_detail: row.rawDetail ?? undefined,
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
export function matchingDetail({ run_id, label, q, target, rule }: EventFilters): SQL | undefined {
  return and(
    run_id ? eq(events.runId, run_id) : undefined,
    label?.length ? inRunsLabelled(label) : undefined,
    q ? ilike(events.pathOrAddr, `%${q.replace(/[\\%_]/g, "\\$&")}%`) : undefined,
    target ? eq(events.pathOrAddr, target) : undefined,
    rule ? eq(events.rule, rule) : undefined,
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

function inRunsLabelled(labels: string[]): SQL {
  return sql`(${events.analysisId}, ${events.runId}) in
    (select ${runs.analysisId}, ${runs.id} from ${runs} where ${runsLabelled(labels)})`;
}
