import { sql, type SQL } from "drizzle-orm";

/**
 * For queries on `run`. Age counts from the last contact, by the database's clock: a run that waited in
 * a spool gets its full time, and a sender's clock cannot shorten it. `created_at` is there for its index.
 */
export function isExpired(days: number): SQL {
  const cutoff = sql`now() - make_interval(days => ${days})`;
  return sql`(run.created_at < ${cutoff} and run.updated_at < ${cutoff} and ${IS_NO_EVIDENCE})`;
}

const IS_NO_EVIDENCE = sql`run.review_id is null
  and exists (select from analysis where analysis.id = run.analysis_id and analysis.status = 'active')
  and not exists (
    select from approval where approval.analysis_id = run.analysis_id and approval.run_id = run.id
      and approval.id in (select approval_id from policy_exception))
  and not exists (
    select from review_task as task where task.analysis_id = run.analysis_id and (task.run_id = run.id
      or (task.reason is not null and task.created_at between run.created_at and run.updated_at)))`;
