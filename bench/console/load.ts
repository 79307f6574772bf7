import { fileURLToPath } from "node:url";
import { applyMigrations } from "@/db/migrate";
import { openPool } from "@/db/pool";
import { ROLLUP_WIDTHS_SECONDS } from "@/lib/console/events/spans";
import { eventsSql, runsSql, type Shape } from "./workload";

export const BATCH_SIZE = 1000;
const MIGRATIONS = fileURLToPath(new URL("../../drizzle", import.meta.url));

const INDEXES = `
  select coalesce('alter table ' || indrelid::regclass || ' drop constraint ' || conname,
      'drop index ' || indexrelid::regclass) as drop,
    coalesce('alter table ' || indrelid::regclass || ' add constraint ' || conname || ' ' || pg_get_constraintdef(c.oid),
      pg_get_indexdef(indexrelid)) as make
  from pg_index left join pg_constraint as c on conindid = indexrelid
  where indrelid::regclass::text in ('sandbox_audit_event', 'event_target', 'event_rollup')`;

const fillings = (shape: Shape, batchesPerRun: number): string[] => [
  `insert into analysis (id) select distinct analysis_id from (${runsSql(shape, 0, shape.runs)}) as run`,
  `insert into run (analysis_id, id, sender_id, command, host, mode, labels, started_at, event_count)
    select analysis_id, id, 'bulk load', command, host, mode, labels, started_at, ${shape.eventsPerRun}
    from (${runsSql(shape, 0, shape.runs)}) as run`,
  `insert into sandbox_audit_event (batch_id, analysis_id, run_id, host, mode,
      seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail)
    select n * ${batchesPerRun} + (seq - 1) / ${BATCH_SIZE} + 1, analysis_id, run_id, host, mode,
      seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail
    from (${eventsSql(shape, 0, shape.runs)}) as event`,
  `insert into event_batch (analysis_id, run_id, id, first_seq, last_seq)
    select analysis_id, run_id, batch_id, min(seq), max(seq) from sandbox_audit_event group by 1, 2, 3 order by 3`,
  `select setval('event_batch_id_seq', max(id)) from event_batch`,
  `insert into event_target (analysis_id, digest, target)
    select analysis_id, encode(substr(sha256(convert_to(path_or_addr, 'UTF8')), 1, 16), 'hex')::uuid, path_or_addr
    from sandbox_audit_event group by analysis_id, path_or_addr order by min(id)`,
  `insert into event_rollup (bucket, width_seconds, analysis_id, host, mode, kind, severity, blocked, count)
    select date_bin(make_interval(secs => width), minute, 'epoch'), width,
      analysis_id, host, mode, kind, severity, blocked, sum(count)
    from unnest(array[${ROLLUP_WIDTHS_SECONDS.join()}]) as width, (
      select date_bin('1 minute', ts, 'epoch') as minute, analysis_id, host, mode, kind, severity, blocked, sum(count) as count
      from sandbox_audit_event group by 1, 2, 3, 4, 5, 6, 7
    ) as minutes group by 1, 2, 3, 4, 5, 6, 7, 8 order by min(minute)`,
];

/** Fills an empty database as posting every run would, but with the indexes built afterwards. */
export async function bulkLoad(url: string, shape: Shape): Promise<void> {
  const options = "-c work_mem=512MB -c maintenance_work_mem=1GB -c synchronous_commit=off";
  const pool = openPool({ connectionString: url, max: 1, options });
  try {
    await applyMigrations(pool, MIGRATIONS);
    const { rows: indexes } = await pool.query<{ drop: string; make: string }>(INDEXES);
    const statements = [
      ...indexes.map(({ drop }) => drop),
      ...fillings(shape, Math.ceil(shape.eventsPerRun / BATCH_SIZE)),
      ...indexes.map(({ make }) => make),
    ];
    // In one transaction, a minimal write-ahead log skips the rows of a table that was truncated first.
    await pool.query(["truncate sandbox_audit_event", ...statements].join(";\n"));
    await pool.query("vacuum analyze");
  } finally {
    await pool.end();
  }
}
