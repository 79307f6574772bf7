import { and, desc, eq, sql, type SQL } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/client";
import { WHOLE_DETAIL } from "@/db/packed-detail";
import { policyTexts, runCaptures, runs } from "@/db/schema";
import { givenRuns, IN_GIVEN_RUN } from "@/lib/console/runs/event-sql";
import { NOT_IMPORTED } from "@/lib/console/runs/imported";
import type { ReplayedEvent, ReplayedRun } from "./stored";

const RUNS_A_QUERY = 250;
export const EVENTS_A_QUERY = 2000;
const MAX_FACTS_LENGTH = 2 ** 18;

/** No decision rests on a command line or a message. Of a detail that is still large, only the small fields are read. */
const BOUNDED_DETAIL = sql`case when jsonb_typeof(raw_detail) <> 'object' then null
  when length((raw_detail - 'argv' - 'message')::text) > 20000
  then (select jsonb_object_agg(key, value) from (
    select * from jsonb_each(raw_detail) where length(key) + length(value::text) < 300 limit 64) as small)
  else raw_detail - 'argv' - 'message' end`;

export type StoredRun = ReplayedRun & { policyDigest: string | null };

/** A file's runs do not count: anyone can give a file a policy's name. */
export function runsOfPolicy(name: string): SQL | undefined {
  return and(eq(runs.policyName, name), sql`${runs.policySource} is distinct from 'file'`, NOT_IMPORTED);
}

/** The runs that come after this one in a list with the newest first. */
export function runsBefore(last: Pick<ReplayedRun, "startedAt" | "id"> | undefined): SQL | undefined {
  return last && sql`(${runs.startedAt}, ${runs.id}) < (${last.startedAt.toISOString()}, ${last.id})`;
}

/** A part of the run's capture, by one index lookup. A sender cannot choose how much the console loads. */
function captured<Part>(column: PgColumn): SQL<Part | null> {
  const part = sql.identifier(column.name);
  return sql`(select ${part} from ${runCaptures} as capture
    where capture.analysis_id = run.analysis_id and capture.run_id = run.id
      and length(${part}::text) <= ${MAX_FACTS_LENGTH})`;
}

export async function readRuns(
  db: Queryable,
  which: SQL | undefined,
  after?: StoredRun,
): Promise<StoredRun[]> {
  return db
    .select({
      id: runs.id,
      analysisId: runs.analysisId,
      host: runs.host,
      mode: runs.mode,
      labels: runs.labels,
      startedAt: runs.startedAt,
      finishedAt: runs.finishedAt,
      outcome: runs.outcome,
      isolation: runs.isolation,
      collectorVersion: runs.collectorVersion,
      quarantineAt: runs.quarantineAt,
      reviewId: runs.reviewId,
      lastSeq: runs.lastSeq,
      eventCount: runs.eventCount,
      home: runs.home,
      scratch: runs.scratch,
      policyDigest: runs.policyDigest,
      facts: captured<NonNullable<StoredRun["facts"]>>(runCaptures.facts),
      exceptions: captured<NonNullable<StoredRun["exceptions"]>>(runCaptures.exceptions),
    })
    .from(runs)
    .where(and(which, runsBefore(after)))
    .orderBy(desc(runs.startedAt), desc(runs.id))
    .limit(RUNS_A_QUERY);
}

export async function readPolicyText(
  db: Queryable,
  run: Pick<StoredRun, "analysisId" | "policyDigest">,
): Promise<string | undefined> {
  const [row] = await db
    .select({ yaml: policyTexts.yaml })
    .from(policyTexts)
    .where(and(eq(policyTexts.analysisId, run.analysisId), eq(policyTexts.digest, run.policyDigest ?? "")));
  return row?.yaml;
}

/** Up to `size` events of one run. */
export interface Slice {
  run: StoredRun;
  afterSeq: number;
  size: number;
}

type SlicedEvent = ReplayedEvent & { seq: number };

/** The events of each slice, in order, from one query. No two are of the same run. */
export async function readSlices(db: Queryable, slices: Slice[]): Promise<SlicedEvent[][]> {
  const each = (pick: (slice: Slice) => number): SQL =>
    sql`(${sql.param(slices.map(pick))}::bigint[])[given.place]`;
  const { rows } = await db.execute<{ [Key in keyof SlicedEvent]: SlicedEvent[Key] } & { place: number }>(sql`
    select given.place, seq::float8, kind, path_or_addr, severity, allowed, blocked, count::float8, pid, rule,
      ${BOUNDED_DETAIL} as raw_detail
    from ${givenRuns(slices.map(({ run }) => ({ id: run.id, analysis_id: run.analysisId })))}
    cross join lateral (
      select seq, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, ${WHOLE_DETAIL} as raw_detail
      from sandbox_audit_event
      where ${IN_GIVEN_RUN} and seq > ${each(({ afterSeq }) => afterSeq)}
      order by seq limit ${each(({ size }) => size)}) as event`);
  const sliced = slices.map((): SlicedEvent[] => []);
  for (const row of rows) sliced[row.place - 1]?.push(row);
  return sliced.map((events) => events.sort((a, b) => a.seq - b.seq));
}
