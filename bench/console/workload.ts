/** The benchmark's runs and events, as SQL. The bulk load and the posted batches both come from here. */
import type { IncomingEvent } from "@/lib/console/ingest/batch";
import { query } from "@/tests/support/postgres";

export const ANALYSES = 50;
const DAY_MS = 86_400_000;
export const SPAN_MS = 30 * DAY_MS;
/** The span ends today, because the overview page looks back from now. */
export const START = Math.floor(Date.now() / DAY_MS) * DAY_MS - SPAN_MS;
/** In one event of each of 20 runs, at any size. */
export const RARE_TERM = "zq7-payroll";

/** `runs` of them fill the span. Higher numbers follow it. */
export interface Shape {
  runs: number;
  eventsPerRun: number;
}

/** A repeatable whole number below `bound`, spread evenly. */
const draw = (seed: string, salt: number, bound: number): string =>
  `((hashint8extended(${seed}, ${salt}) & 2147483647) % ${bound})`;

/** The same, with low numbers far more often. */
const skewed = (seed: string, salt: number, bound: number): string =>
  `floor(power(${draw(seed, salt, 1e6)}::float8 / 1e6, 3) * ${bound})::integer`;

export const runsSql = ({ runs }: Shape, first: number, count: number): string => `
  select n, analysis, md5('run ' || n)::uuid as id, 'analysis-' || analysis as analysis_id,
    jsonb_build_array('python', 'job.py') as command, 'worker-' || ${draw("n", 2, 20)} || '.test' as host,
    case when n % 20 = 7 then 'dry-run' else 'enforce' end as mode,
    jsonb_build_object('team', 'team-' || analysis % 5, 'ticket', 'T-' || ${draw("n", 3, 100)}) as labels,
    to_timestamp(${START / 1000} + n * ${SPAN_MS / 1000} / ${runs}) as started_at,
    60000 + ${draw("n", 4, 540_000)} as milliseconds
  from generate_series(${first}::bigint, ${first + count - 1}) as n,
    lateral (select ${draw("n", 1, ANALYSES)} as analysis) as drawn`;

const file = (bound: number): string => skewed("seed", 6, bound);
const PROGRAM = `'/usr/bin/tool-' || ${file(40)}`;
const HOST = `'api-' || ${file(30)} || '.example.test'`;
const LIBRARY = `'/opt/venv/lib/python3.12/site-packages/package_' || ${file(5000)} / 25 || '/module_' || ${file(5000)} || '.py'`;
const DATA = `'/srv/data/' || analysis_id || '/part-' || ${draw("seed", 6, 2000)} || '.parquet'`;
const TEMPORARY = `'/tmp/job-' || left(id::text, 8) || '/' || left(md5(seed::text), 12) || '.tmp'`;

/** Shares are in 10,000. Anything above `info` is denied. */
const MIX: [share: number, kind: string, severity: string, rule: string | null, target: string][] = [
  [5500, "fs_read", "info", "fs_reads.allowed_prefixes", LIBRARY],
  [1500, "fs_read", "info", "fs_reads.allowed_prefixes", DATA],
  [1000, "fs_write", "info", "scratch", TEMPORARY],
  [500, "fs_write", "info", "scratch", `'/srv/out/' || analysis_id || '/table-' || ${file(200)} || '.csv'`],
  [400, "process_exec", "info", "processes", PROGRAM],
  [300, "process_spawn", "info", null, PROGRAM],
  [300, "process_exit", "info", null, PROGRAM],
  [200, "net_connect", "info", "network.allowed_domains", `${HOST} || ':443'`],
  [150, "dns_query", "info", "network.allowed_domains", HOST],
  [90, "fs_read", "low", "fs_reads.blocked_prefixes", `'/home/ci/.netrc'`],
  [30, "net_connect", "medium", "network.mode", `'cdn-' || ${file(30)} || '.other.test:443'`],
  [20, "fs_write", "high", "fs_writes.blocked_prefixes", `'/etc/conf-' || ${file(10)}`],
  [10, "fs_read", "critical", "fs_reads.blocked_prefixes", `'/home/ci/.ssh/id_ed25519'`],
];

function byRoll(pick: (entry: (typeof MIX)[number]) => string): string {
  let below = 0;
  return `case ${MIX.map((entry) => `when roll < ${(below += entry[0])} then ${pick(entry)}`).join(" ")} end`;
}

/** Only a dry run has severe events, since the first would end any other run. */
const severityOf = (severity: string): string =>
  ["high", "critical"].includes(severity)
    ? `case when mode = 'dry-run' then '${severity}' else 'medium' end`
    : `'${severity}'`;

export const eventsSql = (shape: Shape, first: number, count: number): string => `
  select n, analysis_id, id as run_id, host, mode, seq, kind, path_or_addr, severity, rule,
    started_at + (milliseconds * seq / ${shape.eventsPerRun}) * interval '1 millisecond' as ts,
    severity = 'info' as allowed, severity <> 'info' and mode = 'enforce' as blocked,
    case when seed % 10 = 0 then 2 + seed % 37 else 1 end as count, (1000 + seq / 50)::integer as pid,
    jsonb_build_object('syscall', 'openat', 'op', kind, 'program', '/usr/bin/python3.12', 'existed', true) as raw_detail
  from (
    select *, ${byRoll(([, kind]) => `'${kind}'`)} as kind, ${byRoll(([, , level]) => severityOf(level))} as severity,
      ${byRoll(([, , , rule]) => (rule ? `'${rule}'` : "null"))} as rule,
      case when seq = 3 and n % ${Math.ceil(shape.runs / 20)} = 0 then '/srv/hr/${RARE_TERM}-' || n || '.csv'
        else ${byRoll(([, , , , target]) => target)} end as path_or_addr
    from (${runsSql(shape, first, count)} offset 0) as run, lateral (
      select seq, seed, ${draw("seed", 5, 10_000)} as roll
      from generate_series(1, ${shape.eventsPerRun}) as seq, lateral (select n * 1000003 + seq as seed) as seeded
      offset 0
    ) as rolled offset 0
  ) as event`;

export interface Posted {
  run: { id: string; analysis_id: string; host: string; mode: string };
  events: IncomingEvent[];
}

/** Runs as a collector would send them, each with all of its events. */
export async function makeRuns(url: string, shape: Shape, first: number, count: number): Promise<Posted[]> {
  const rows = await query(
    url,
    `select to_jsonb(run) - '{n,analysis,milliseconds}'::text[] as run, events
    from (${runsSql(shape, first, count)}) as run join (
      select n, jsonb_agg(jsonb_strip_nulls(to_jsonb(event)) - '{n,analysis_id,run_id,host,mode}'::text[] order by seq) as events
      from (${eventsSql(shape, first, count)}) as event group by n
    ) as sent using (n) order by n`,
  );
  for (const { events } of rows) for (const event of events) event.ts = new Date(event.ts).toISOString();
  return rows;
}

export function inBatches({ run, events }: Posted, size: number): Posted[] {
  return Array.from({ length: Math.ceil(events.length / size) }, (_, index) => ({
    run,
    events: events.slice(index * size, (index + 1) * size),
  }));
}
