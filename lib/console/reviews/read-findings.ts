import { and, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events } from "@/db/schema";
import { inRuns, type CoveredRun } from "./covered-runs";
import type { Contact, RunFindings } from "./exposure";

// Postgres can answer each of these conditions from a partial index, without reading a run's file events.
export const UNBLOCKED = sql`not allowed and not blocked and kind <> 'degradation'`;
export const DEGRADATION = sql`kind = 'degradation'`;
const CONTACT = sql`kind in ('net_connect', 'dns_query', 'net_listen', 'other') and not blocked
  and case kind
    when 'net_connect' then rule is distinct from 'own_listener'
    when 'dns_query' then path_or_addr <> 'localhost'
    when 'net_listen' then path_or_addr !~ '^(unix:|127\\.|\\[::1\\]:)'
    else raw_detail->>'op' = 'transfer' end`;

const total = (value: SQL): SQL<number> => sql`coalesce(sum(${value}), 0)`.mapWith(Number);

// Any sender may have filled in the detail, so a value of another type counts as absent.
const hasBytes = (field: string): SQL => sql`jsonb_typeof(raw_detail->${field}::text) = 'number'`;
const bytes = (field: string): SQL<number> =>
  total(sql`case when ${hasBytes(field)} then greatest((raw_detail->>${field}::text)::numeric, 0) end`);

function readContacts(db: Queryable, runs: CoveredRun[]): Promise<(Contact & { runId: string })[]> {
  // A long connection is two events: its start, and a transfer that has its bytes.
  const kind = sql<Contact["kind"]>`case kind when 'other' then 'net_connect' else kind end`;
  const isMetered = sql`coalesce(${hasBytes("bytes_sent")}, false)`;
  return db
    .select({
      runId: events.runId,
      kind,
      target: events.pathOrAddr,
      attempts: total(sql`case when kind <> 'other' then count end`),
      metered: total(sql`case when ${isMetered} then count end`),
      failed: total(sql`case when raw_detail->>'error' is not null and not ${isMetered} then count end`),
      bytesSent: bytes("bytes_sent"),
      bytesReceived: bytes("bytes_received"),
    })
    .from(events)
    .where(and(inRuns(runs), CONTACT))
    .groupBy(events.runId, kind, events.pathOrAddr);
}

async function countByRun(db: Queryable, runs: CoveredRun[], which: SQL): Promise<Map<string, number>> {
  const rows = await db
    .select({ runId: events.runId, count: total(sql`count`) })
    .from(events)
    .where(and(inRuns(runs), which))
    .groupBy(events.runId);
  return new Map(rows.map(({ runId, count }) => [runId, count]));
}

export async function readFindings(db: Queryable, runs: CoveredRun[]): Promise<RunFindings[]> {
  const [contacts, unblocked, degradations] = await Promise.all([
    readContacts(db, runs),
    countByRun(db, runs, UNBLOCKED),
    countByRun(db, runs, DEGRADATION),
  ]);
  return runs.map((run) => ({
    run,
    contacts: contacts.filter(({ runId }) => runId === run.id),
    unblocked: unblocked.get(run.id) ?? 0,
    degraded: degradations.has(run.id),
  }));
}
