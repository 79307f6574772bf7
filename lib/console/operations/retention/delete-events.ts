import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { ROLLUP_WIDTHS_SECONDS } from "@/lib/console/events/spans";

/** Deletes up to `limit` events of these runs, and takes exactly those out of the rollups. Gives how many. */
export async function deleteEvents(
  tx: Queryable,
  analysisId: string,
  runIds: string[],
  limit: number,
): Promise<number> {
  const { rows } = await tx.execute<{ deleted: number }>(sql`
    with deleted as (
      delete from sandbox_audit_event where analysis_id = ${analysisId} and (run_id, seq) in (
        select run_id, seq from unnest(${sql.param(runIds)}::uuid[]) as removed (id), lateral (
          select run_id, seq from sandbox_audit_event
          where analysis_id = ${analysisId} and run_id = removed.id order by seq limit ${limit}
        ) as event limit ${limit})
      returning ts, host, mode, kind, severity, blocked, count
    ),
    lost as (
      select width, date_bin(make_interval(secs => width), ts, 'epoch') as bucket,
        host, mode, kind, severity, blocked, sum(count) as count
      from deleted, unnest(${sql.param(ROLLUP_WIDTHS_SECONDS)}::integer[]) as width
      group by 1, 2, 3, 4, 5, 6, 7
    ),
    lowered as (update event_rollup as kept set count = kept.count - lost.count from lost
      where ${sameRollup(analysisId)} and kept.count > lost.count),
    emptied as (delete from event_rollup as kept using lost
      where ${sameRollup(analysisId)} and kept.count <= lost.count)
    select count(*)::integer as deleted from deleted`);
  return rows[0]?.deleted ?? 0;
}

const sameRollup = (analysisId: string): SQL => sql`kept.analysis_id = ${analysisId}
  and (kept.width_seconds, kept.bucket, kept.host, kept.mode, kept.kind, kept.severity, kept.blocked)
    = (lost.width, lost.bucket, lost.host, lost.mode, lost.kind, lost.severity, lost.blocked)`;
