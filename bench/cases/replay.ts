import { readMemory } from "@/collectors/linux/proc/memory";
import { startTestConsole, type TestConsole } from "@/tests/support/console";
import { query } from "@/tests/support/postgres";
import type { Row } from "../report";
import { median, summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";

const EVENTS = 100_000;
const GROWTH = 10;
const EVENTS_A_SMALL_RUN = 100;
const MEMORY_SLACK = 1.15;
/** With room to spare, V8 lets garbage pile up, which would pass for growth. A million kept events would not fit. */
const HEAP_MB = 96;
const OWN = "version: 1\n";
const DRAFT = `${OWN}fs_reads: {blocked_prefixes: [/data/0]}\nseverity_rules: {high: {paths: [/data/0]}}\n`;

/** Half of the events are one run's, and half are in small runs. No two share a path, and the draft denies a tenth. */
async function store(url: string, events: number): Promise<void> {
  const name = `events-${events}`;
  await query(url, `insert into analysis (id) select $1 || '-' || n from generate_series(0, 9) as n`, [name]);
  await query(
    url,
    `insert into run_policy_text select id, 'digest', $2 from analysis where starts_with(id, $1 || '-')`,
    [name, OWN],
  );
  await query(
    url,
    `with made as (
      insert into run (analysis_id, id, sender_id, command, host, mode, home, scratch, policy_name, policy_digest,
        started_at, finished_at, event_count)
      select $1 || '-' || n % 10, gen_random_uuid(), 'bench', '[]', 'bench.test', 'enforce', '/home/u', '/work/' || n % 10,
        $1, 'digest', to_timestamp(n), to_timestamp(n), case n when 0 then $2::integer else $3::integer end
      from generate_series(0, $2::integer / $3::integer) as n returning *),
    captured as (
      insert into run_capture (analysis_id, run_id, facts)
      select analysis_id, id, '{"cores":2,"hidden":[],"sealed":[],"stdio":[],"aliases":{},"localAddresses":[]}'::jsonb
        || jsonb_build_object('privateFolder', '/tmp/audit-' || left(id::text, 6)) from made)
    insert into sandbox_audit_event (analysis_id, run_id, seq, ts, host, mode, kind, severity, path_or_addr,
      allowed, blocked, rule, raw_detail)
    select analysis_id, id, seq, started_at, host, mode, 'fs_read', 'info', concat('/data/', seq % 10, '/', id, '/', seq),
      true, false, 'fs_reads.allowed_prefixes', '{"op":"read","exists":true,"syscall":"openat","program":"/usr/bin/python3"}'
    from made, generate_series(1, event_count) as seq`,
    [name, events / 2, EVENTS_A_SMALL_RUN],
  );
}

async function secondsToReplay(served: TestConsole, events: number): Promise<number> {
  const start = performance.now();
  const { body } = await served.api(`/api/senate/policies/events-${events}/replay`, {
    body: { yaml: DRAFT },
  });
  if (body.events !== events || body.newly_denied !== events / 10) {
    throw new Error(`A replay of ${events} events gave ${JSON.stringify(body).slice(0, 300)}`);
  }
  return (performance.now() - start) / 1000;
}

export const replay: Case = async (_rig, settings): Promise<Row[]> => {
  const few = scaled(EVENTS / (2 * EVENTS_A_SMALL_RUN), settings) * 2 * EVENTS_A_SMALL_RUN;
  const many = few * GROWTH;
  const rounds = settings.rounds ?? 5;
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
  const served = await startTestConsole({ database: "postgres", env });
  try {
    const url = served.databaseUrl ?? "";
    for (const events of [few, many]) await store(url, events);
    await query(url, "vacuum analyze");

    const peakMb = (): number => (readMemory(served.process.pid ?? 0)?.peakRssBytes ?? NaN) / 1e6;
    // As much work as one large replay, so that the heap has grown as far as garbage alone takes it.
    for (let round = 0; round < GROWTH; round++) await secondsToReplay(served, few);
    const peakAfterFew = peakMb();
    const times = { few: [] as number[], many: [] as number[] };
    for (let round = 0; round < rounds; round++) {
      times.many.push(await secondsToReplay(served, many));
      times.few.push(await secondsToReplay(served, few));
    }
    const ratio = median(times.many) / median(times.few);
    const peak = peakMb();
    const sizes = `${grouped(many)} events against ${grouped(few)}`;
    return [
      {
        title: `Replay, ${sizes}`,
        rounds,
        cells: {},
        result: `${ratio.toFixed(2)} times: ${summarise(times.many, "s", 2)} against ${summarise(times.few, "s", 2)}`,
        target: `at most ${GROWTH}`,
        met: ratio <= GROWTH,
      },
      {
        title: `The console's peak memory in replay, ${sizes}`,
        rounds,
        cells: {},
        result: `${peak.toFixed(0)} MB against ${peakAfterFew.toFixed(0)} MB`,
        target: `at most ${MEMORY_SLACK} times`,
        met: peak <= peakAfterFew * MEMORY_SLACK,
      },
    ];
  } finally {
    await served.stop();
  }
};
