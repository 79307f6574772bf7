import { sql, type SQL } from "drizzle-orm";
import { isAtLeast, SEVERITIES, type Severity } from "@/lib/events/types";
import type { Run } from "../records/run";

/** No view of a run gathers more events than this, however many the run has. */
export const MAX_EVENTS_READ = 250_000;
export const MAX_VIOLATIONS_READ = 2000;

export type RunKey = Pick<Run, "id" | "analysis_id">;

export const eventsOf = (run: RunKey): SQL =>
  sql`sandbox_audit_event where analysis_id = ${run.analysis_id} and run_id = ${run.id}`;

/**
 * These runs' rows, under the name `given`, each with its `place` in the list, from 1.
 * Citus can run a subquery for each row of a sharded table, but not for each item of a list.
 */
export function givenRuns(runs: RunKey[]): SQL {
  const ids = sql`${sql.param(runs.map((run) => run.id))}::uuid[]`;
  return sql`(select analysis_id, id, array_position(${ids}, id) as place from run
    where analysis_id = any(${sql.param([...new Set(runs.map((run) => run.analysis_id))])}::text[]) and id = any(${ids})) as given`;
}

export const IN_GIVEN_RUN = sql`analysis_id = given.analysis_id and run_id = given.id`;

// Postgres uses a partial index only when a query repeats its condition, with no parameter in it.
export const NOT_A_FILE = sql`kind not in ('fs_read', 'fs_write')`;
export const RATED = sql`severity <> 'info' and kind <> 'degradation'`;

/** Worst first. Routine probes are low, and count only under a policy that quarantines for that. */
export function violationSeverities({ quarantine_at }: Pick<Run, "quarantine_at">): Severity[] {
  const floor = isAtLeast(quarantine_at, "medium") ? "medium" : "low";
  return SEVERITIES.filter((severity) => isAtLeast(severity, floor)).reverse();
}

/** A run's violations as rows of the event table. When there are too many, the worst and earliest. */
export function violationsOf(run: Run, limit = MAX_VIOLATIONS_READ): SQL {
  const bySeverity = violationSeverities(run).map(
    (severity) =>
      sql`(select * from ${eventsOf(run)} and ${RATED} and severity = ${severity} order by seq limit ${limit})`,
  );
  return sql`(select * from (${sql.join(bySeverity, sql` union all `)}) as violations
    order by ${SEVERITY_RANK} desc, seq limit ${limit})`;
}

/** The index of a row's severity in `SEVERITIES`. */
export const SEVERITY_RANK = sql.raw(
  `(case severity ${SEVERITIES.map((name, rank) => `when '${name}' then ${rank}`).join(" ")} end)`,
);

export const severityAt = (rank: number): Severity => SEVERITIES[rank] ?? "info";

/**
 * A path without what differs in every run: process ids, terminals and the private folder's name.
 * Runs stored by 0.1 name that folder `audit-XXXXXX`.
 */
export function stablePath(path: SQL): SQL {
  return sql`(case
    when ${path} like '/proc/%' then regexp_replace(${path}, '/[0-9]+(?=/|$)', '/*', 'g')
    when ${path} like '/dev/pts/%' then regexp_replace(${path}, '^/dev/pts/[0-9]+$', '/dev/pts/*')
    when ${path} like '%/audit-%'
      then regexp_replace(${path}, '/audit-[A-Za-z0-9]{6}(?=/(home|tmp)(/|$)|$)', '/audit-*')
    when ${path} like '%/.audit-tmp-%' then regexp_replace(${path}, '(/[.]audit-tmp-[0-9]+)/[A-Za-z0-9]{6}', '\\1/*')
    else ${path} end) collate "C"`;
}

const EPHEMERAL_PORT = ":(3276[89]|327[7-9][0-9]|32[89][0-9]{2}|3[3-9][0-9]{3}|[4-6][0-9]{4})$";

/** The same for a network event's target. Only the job's own ports and sockets are picked at random. */
export const STABLE_ADDRESS = sql`(case
  when path_or_addr like 'unix:%/.audit-tmp-%' then regexp_replace(path_or_addr, '(/[.]audit-tmp-[0-9]+)/.*', '\\1/*')
  when path_or_addr like 'unix:%'
    then regexp_replace(path_or_addr, '/audit-[A-Za-z0-9]{6}/(home|tmp)/.*', '/audit-*/*')
  when allowed and (kind = 'net_listen' or rule = 'own_listener')
    then regexp_replace(path_or_addr, ${EPHEMERAL_PORT}, ':*')
  else path_or_addr end) collate "C"`;

/** Text shortened in the middle, so that a job cannot choose how much the console loads. */
export function clipped(text: SQL, limit: number): SQL {
  const head = sql.raw(String(Math.floor(limit * 0.4)));
  const tail = sql.raw(String(Math.ceil(limit * 0.6) - 1));
  return sql`(case when length(${text}) > ${head} + ${tail} + 1
    then left(${text}, ${head}) || '…' || right(${text}, ${tail}) else ${text} end)`;
}

export const EPOCH_MS = sql`(extract(epoch from ts) * 1000)::float8`;
