import { and, arrayContains, eq, gte, ilike, inArray, lt, sql, type SQL } from "drizzle-orm";
import { events, runs } from "@/db/schema";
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

export function matchingEvents(filters: EventFilters): SQL | undefined {
  const { analysis_id, run_id, severity, kind, blocked, host, mode, label, q, since, until } = filters;
  return and(
    analysis_id ? eq(events.analysisId, analysis_id) : undefined,
    run_id ? eq(events.runId, run_id) : undefined,
    severity?.length ? inArray(events.severity, severity) : undefined,
    kind?.length ? inArray(events.kind, kind) : undefined,
    blocked === undefined ? undefined : eq(events.blocked, blocked),
    host ? eq(events.host, host) : undefined,
    mode ? eq(events.mode, mode) : undefined,
    label?.length ? inRunsLabelled(label) : undefined,
    q ? ilike(events.pathOrAddr, `%${q.replace(/[\\%_]/g, "\\$&")}%`) : undefined,
    since ? gte(events.ts, new Date(since)) : undefined,
    until ? lt(events.ts, new Date(until)) : undefined,
  );
}

function inRunsLabelled(labels: string[]): SQL {
  const conditions = labels.map((label) => {
    const split = label.indexOf("=");
    return arrayContains(runs.labels, { [label.slice(0, split)]: label.slice(split + 1) });
  });
  return sql`(${events.analysisId}, ${events.runId}) in
    (select ${runs.analysisId}, ${runs.id} from ${runs} where ${and(...conditions)})`;
}
