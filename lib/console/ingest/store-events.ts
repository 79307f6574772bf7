import { sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { packDetail } from "@/db/packed-detail";
import { digestOf } from "@/db/schema";
import { SEVERITIES } from "@/lib/events/types";
import { ROLLUP_WIDTHS_SECONDS } from "../events/spans";
import type { RunRow } from "../records/run";
import { eventsOf } from "../runs/event-sql";
import type { IncomingEvent } from "./batch";
import { detailJson } from "./detail";

export interface Stored {
  accepted: number;
  batchId?: number;
  /** The earliest of the most severe events that were new. */
  worst?: { seq: number; severity: IncomingEvent["severity"] };
}

/**
 * Stores the events that are new. Rollups, search, the feed and the run's count are all fed from
 * the rows really inserted, so a re-sent batch changes none of them. The caller holds the analysis's lock.
 */
export async function storeEvents(tx: Queryable, run: RunRow, events: IncomingEvent[]): Promise<Stored> {
  if (events.length === 0) return { accepted: 0 };
  // The driver would escape every element of an array. Plain values need none, and JSON's is much quicker.
  const plain = (pick: (event: IncomingEvent) => string | number | boolean): string =>
    `{${events.map(pick).join()}}`;
  const texts = (pick: (event: IncomingEvent) => unknown): string => JSON.stringify(events.map(pick));
  const packed = events.map(packDetail);
  const details = `[${packed.map(({ rest }) => detailJson(rest) ?? "null").join()}]`;
  const calls = (field: "op" | "syscall" | "exists"): string =>
    `{${packed.map(({ call }) => (call ? `"${call[field]}"` : "null")).join()}}`;
  // Guarding each row against a conflict makes the insert much slower, and few batches need it.
  const onConflict = (await mayRepeat(tx, run, events)) ? sql`on conflict do nothing` : sql.empty();

  const { rows } = await tx.execute<{
    accepted: number;
    batch_id: string;
    seq: string;
    severity: IncomingEvent["severity"];
  }>(sql`
    with batch as materialized (select nextval('event_batch_id_seq') as id),
    inserted as (
      insert into sandbox_audit_event (analysis_id, run_id, host, mode, batch_id,
        seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail,
        call_op, call_name, call_program, call_found)
      select ${run.analysisId}, ${run.id}::uuid, ${run.host}, ${run.mode}, (select id from batch),
        seq, ts, kind, target, severity, allowed, blocked, count, pid, rule, nullif(detail, 'null'),
        op, syscall, program, found
      from rows from (
        unnest(${plain((event) => event.seq)}::bigint[]),
        unnest(${plain((event) => event.ts)}::timestamptz[]),
        unnest(${plain((event) => event.kind)}::text[]),
        json_array_elements_text(${texts((event) => event.path_or_addr)}::json),
        unnest(${plain((event) => event.severity)}::text[]),
        unnest(${plain((event) => event.allowed)}::boolean[]),
        unnest(${plain((event) => event.blocked)}::boolean[]),
        unnest(${plain((event) => event.count ?? 1)}::bigint[]),
        unnest(${plain((event) => event.pid ?? "null")}::integer[]),
        json_array_elements_text(${texts((event) => event.rule)}::json),
        jsonb_array_elements(${details}::jsonb),
        unnest(${calls("op")}::text[]),
        unnest(${calls("syscall")}::text[]),
        json_array_elements_text(${JSON.stringify(packed.map(({ call }) => call?.program))}::json),
        unnest(${calls("exists")}::boolean[])
      ) as sent (seq, ts, kind, target, severity, allowed, blocked, count, pid, rule, detail, op, syscall, program, found)
      ${onConflict}
      returning seq, ts, kind, severity, blocked, count, path_or_addr
    ),
    made_searchable as (
      insert into event_target (analysis_id, digest, target)
      select ${run.analysisId}, ${digestOf(sql`path_or_addr`)}, path_or_addr from inserted group by path_or_addr
      on conflict do nothing
    ),
    by_minute as (
      select date_bin('1 minute', ts, 'epoch') as minute, kind, severity, blocked,
        sum(count) as count, count(*) as stored, min(seq) as first_seq, max(seq) as last_seq
      from inserted group by 1, 2, 3, 4
    ),
    totals as (
      select sum(stored)::integer as stored, min(first_seq) as first_seq, max(last_seq) as last_seq
      from by_minute having count(*) > 0
    ),
    rolled_up as (
      insert into event_rollup (analysis_id, host, mode, width_seconds, bucket, kind, severity, blocked, count)
      select ${run.analysisId}, ${run.host}, ${run.mode}, width,
        date_bin(make_interval(secs => width), minute, 'epoch') as bucket, kind, severity, blocked, sum(count)
      from by_minute, unnest(${sql.param(ROLLUP_WIDTHS_SECONDS)}::integer[]) as width
      group by width, bucket, kind, severity, blocked
      on conflict on constraint event_rollup_pk do update set count = event_rollup.count + excluded.count
    ),
    queued_for_feed as (
      insert into event_batch (analysis_id, run_id, id, first_seq, last_seq)
      select ${run.analysisId}, ${run.id}::uuid, id, first_seq, last_seq from batch, totals
    ),
    counted as (
      update run set event_count = event_count + totals.stored
      from totals where analysis_id = ${run.analysisId} and id = ${run.id}
    )
    select totals.stored as accepted, (select id from batch) as batch_id, by_minute.first_seq as seq, severity
    from by_minute, totals
    order by array_position(${sql.param(SEVERITIES)}::text[], severity) desc, seq
    limit 1`);

  const [row] = rows;
  if (!row) return { accepted: 0 };
  return {
    accepted: row.accepted,
    batchId: Number(row.batch_id),
    worst: { seq: Number(row.seq), severity: row.severity },
  };
}

async function mayRepeat(tx: Queryable, run: RunRow, events: IncomingEvent[]): Promise<boolean> {
  const seqs = events.map(({ seq }) => seq);
  if (new Set(seqs).size < seqs.length) return true;
  const { rows } = await tx.execute(sql`
    select from ${eventsOf({ id: run.id, analysis_id: run.analysisId })}
      and seq between ${Math.min(...seqs)} and ${Math.max(...seqs)}
    order by seq limit 1`);
  return rows.length > 0;
}
