import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { IMPORT_LABELS, isImported } from "@/lib/events/imported";
import { deleteEvents } from "../operations/retention/delete-events";
import { beginRemovals, finishRemovals } from "../operations/retention/removals";
import type { RunRow } from "../records/run";
import { IS_IMPORTED } from "../runs/imported";

/** Retention's sweep deletes the rest of a larger dry run, so that the sender need not wait. */
const MAX_DELETED_AT_ONCE = 100_000;

/**
 * Once a real import is whole, removes the dry runs of the same log, whose events would otherwise count twice.
 * For ingest, on the batch that ends a run. The caller holds the analysis's lock.
 */
export async function replaceDryRuns(tx: Queryable, run: RunRow): Promise<void> {
  const log = run.labels?.[IMPORT_LABELS.log];
  if (!isImported(run) || run.mode !== "enforce" || !log || !run.labels?.[IMPORT_LABELS.last]) return;
  const runIds = await findReplaced(tx, run, log);
  if (runIds.length === 0) return;
  await beginRemovals(tx, run.analysisId, runIds);
  const deleted = await deleteEvents(tx, run.analysisId, runIds, MAX_DELETED_AT_ONCE);
  if (deleted < MAX_DELETED_AT_ONCE) await finishRemovals(tx, run.analysisId, runIds);
}

/**
 * Any sender can write labels, so they only pick the candidates. A dry run goes only if real imports by the same
 * sender hold every one of its events, and no task rests on it.
 */
async function findReplaced(tx: Queryable, { analysisId, senderId }: RunRow, log: string): Promise<string[]> {
  const attemptsOf = (runs: SQL): SQL => sql`
    select digest, md5(row(kind, path_or_addr, count, pid,
      case when raw_detail ->> 'time_source' is distinct from 'import' then ts end)::text) as attempt
    from ${runs} as source
    join sandbox_audit_event as event on event.analysis_id = ${analysisId} and event.run_id = source.id`;
  const { rows } = await tx.execute<{ id: string }>(sql`
    with of_log as (
      select id, mode, review_id, coalesce(labels ->> ${IMPORT_LABELS.digest}::text, '') as digest from run
      where analysis_id = ${analysisId} and sender_id is not distinct from ${senderId}
        and ${IS_IMPORTED} and labels ->> ${IMPORT_LABELS.log}::text = ${log}
    ),
    dry as (select * from of_log where mode = 'dry-run'),
    enforced as (select * from of_log where mode = 'enforce' and exists (select from dry)),
    tried as (select digest, attempt, count(*) as times from (${attemptsOf(sql`dry`)}) as each group by 1, 2),
    stored as (select attempt, count(*) as times from (${attemptsOf(sql`enforced`)}) as each group by 1),
    kept as (
      select digest from tried left join stored using (attempt) where tried.times > coalesce(stored.times, 0)
      union
      select digest from dry where review_id is not null
        or id in (select run_id from review_task where analysis_id = ${analysisId})
    )
    select id from dry where digest not in (select digest from kept)`);
  return rows.map(({ id }) => id);
}
