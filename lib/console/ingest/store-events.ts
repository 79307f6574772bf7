import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { packDetail } from "@/db/packed-detail";
import { batches, digestOf } from "@/db/schema";
import { isAtLeast } from "@/lib/events/types";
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

/** Stores the events that are new, so a re-sent batch changes nothing. The caller holds the analysis's lock. */
export async function storeEvents(tx: Queryable, run: RunRow, sent: IncomingEvent[]): Promise<Stored> {
  const events = await keepNew(tx, run, sent);
  if (events.length === 0) return { accepted: 0 };
  const seqs = events.map(({ seq }) => seq);
  const [batch] = await tx
    .insert(batches)
    .values({
      analysisId: run.analysisId,
      runId: run.id,
      firstSeq: Math.min(...seqs),
      lastSeq: Math.max(...seqs),
    })
    .returning({ id: batches.id });
  if (!batch) throw new Error(`A batch of run ${run.id} was not saved.`);
  await insertEvents(tx, run, batch.id, events);
  await addToTotals(tx, run, sql`${eventsAt(run, seqs)} and batch_id = ${batch.id}`, events.length);
  const worst = events.reduce((kept, other) =>
    (other.severity === kept.severity ? other.seq < kept.seq : isAtLeast(other.severity, kept.severity))
      ? other
      : kept,
  );
  return { accepted: events.length, batchId: batch.id, worst };
}

/** The run's stored events at these places, and perhaps a few between them: a range is much quicker to read. */
function eventsAt(run: RunRow, seqs: number[]): SQL {
  const [first, last] = [Math.min(...seqs), Math.max(...seqs)];
  const places =
    last - first < 2 * seqs.length
      ? sql`between ${first} and ${last}`
      : sql`= any(${sql.param(seqs)}::bigint[])`;
  return sql`${eventsOf({ id: run.id, analysis_id: run.analysisId })} and seq ${places}`;
}

/** Of events that share a place, the first counts. */
async function keepNew(tx: Queryable, run: RunRow, sent: IncomingEvent[]): Promise<IncomingEvent[]> {
  if (sent.length === 0) return [];
  const stored = eventsAt(
    run,
    sent.map(({ seq }) => seq),
  );
  // The order keeps Postgres on the primary key, even where its statistics know nothing of this run.
  const { rows } = await tx.execute<{ seq: string }>(sql`select seq from ${stored} order by seq`);
  const taken = new Set(rows.map(({ seq }) => Number(seq)));
  return sent.filter(({ seq }) => !taken.has(seq) && taken.add(seq));
}

async function insertEvents(
  tx: Queryable,
  run: RunRow,
  batchId: number,
  events: IncomingEvent[],
): Promise<void> {
  // The driver would escape every element of an array. Plain values need none, and JSON's is much quicker.
  const plain = (pick: (event: IncomingEvent) => string | number | boolean): string =>
    `{${events.map(pick).join()}}`;
  const texts = (pick: (event: IncomingEvent) => unknown): string => JSON.stringify(events.map(pick));
  const packed = events.map(packDetail);
  const details = `[${packed.map(({ rest }) => detailJson(rest) ?? "null").join()}]`;
  const calls = (field: "op" | "syscall" | "exists"): string =>
    `{${packed.map(({ call }) => (call ? `"${call[field]}"` : "null")).join()}}`;

  await tx.execute(sql`
    insert into sandbox_audit_event (analysis_id, run_id, host, mode, batch_id,
      seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail,
      call_op, call_name, call_program, call_found)
    select ${run.analysisId}, ${run.id}::uuid, ${run.host}, ${run.mode}, ${batchId}::bigint,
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
    ) as sent (seq, ts, kind, target, severity, allowed, blocked, count, pid, rule, detail, op, syscall, program, found)`);
}

/** Search and the rollups are fed from the stored rows, so they agree with them whatever Postgres rounded. */
async function addToTotals(tx: Queryable, run: RunRow, stored: SQL, added: number): Promise<void> {
  await tx.execute(sql`
    with made_searchable as (
      insert into event_target (analysis_id, digest, target)
      select analysis_id, ${digestOf(sql`path_or_addr`)}, path_or_addr
      from (select analysis_id, path_or_addr from ${stored} order by seq) as added group by analysis_id, path_or_addr
      on conflict do nothing
    ),
    rolled_up as (
      insert into event_rollup (analysis_id, host, mode, width_seconds, bucket, kind, severity, blocked, count)
      select analysis_id, ${run.host}, ${run.mode}, width,
        date_bin(make_interval(secs => width), minute, 'epoch') as bucket, kind, severity, blocked, sum(count)
      from (
        select analysis_id, date_bin('1 minute', ts, 'epoch') as minute, kind, severity, blocked, sum(count) as count
        from (select * from ${stored} order by seq) as added group by 1, 2, 3, 4, 5
      ) as by_minute, unnest(${sql.param(ROLLUP_WIDTHS_SECONDS)}::integer[]) as width
      group by analysis_id, width, bucket, kind, severity, blocked
      on conflict (analysis_id, width_seconds, bucket, host, mode, kind, severity, blocked)
        do update set count = event_rollup.count + excluded.count
    )
    update run set event_count = event_count + ${added} where analysis_id = ${run.analysisId} and id = ${run.id}`);
}
