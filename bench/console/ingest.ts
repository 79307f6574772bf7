import pg from "pg";
import { query } from "@/tests/support/postgres";
import { median, summarise } from "../statistics";
import { call, EVENTS, millisecondsOf } from "./http";
import { BATCH_SIZE } from "./load";
import type { Case } from "./site";
import { inBatches, makeRuns, type Posted } from "./workload";

const CLIENTS = 4;
const RUNS_PER_CLIENT = 2;
const EVENTS_PER_RUN = 5000;
const WARM_UP_ROUNDS = 2;
const TARGET = 0.55;

const BARE_INSERT = `
  insert into sandbox_audit_event (analysis_id, run_id, host, mode,
    seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail)
  select $1, $2::uuid, $3, $4, * from unnest($5::bigint[], $6::timestamptz[], $7::text[], $8::text[], $9::text[],
    $10::boolean[], $11::boolean[], $12::bigint[], $13::integer[], $14::text[], $15::jsonb[])`;
const FIELDS = [
  "seq",
  "ts",
  "kind",
  "path_or_addr",
  "severity",
  "allowed",
  "blocked",
  "count",
  "pid",
  "rule",
] as const;

const bareValues = ({ run, events }: Posted): unknown[] => [
  ...[run.analysis_id, run.id, run.host, run.mode],
  ...FIELDS.map((field) => events.map((event) => event[field])),
  events.map((event) => JSON.stringify(event.raw_detail)),
];

/** Does what it can ahead of the clock, and gives the step to time. */
type Sender = (batch: Posted) => () => Promise<unknown>;

export const ingest: Case = (site, { rounds = 9 }) =>
  site.withScratchConsole(async (app) => {
    const url = String(app.databaseUrl);
    const token = await app.createToken("collector");
    const pool = new pg.Pool({ connectionString: url, max: CLIENTS, idleTimeoutMillis: 0 });
    const senders = {
      bare(batch) {
        const values = bareValues(batch);
        return () => pool.query(BARE_INSERT, values);
      },
      console(batch) {
        const body = Buffer.from(JSON.stringify(batch));
        return () => call(app.url + EVENTS, token, body);
      },
    } satisfies Record<string, Sender>;

    const shape = { ...site.shapes.small, eventsPerRun: EVENTS_PER_RUN };
    const runsPerTurn = CLIENTS * RUNS_PER_CLIENT;
    const eventsPerTurn = runsPerTurn * EVENTS_PER_RUN;
    let nextRun = shape.runs;
    async function eventsPerSecond(sender: Sender): Promise<number> {
      const runs = await makeRuns(url, shape, nextRun, runsPerTurn);
      nextRun += runsPerTurn;
      const queue = runs.map((run) => inBatches(run, BATCH_SIZE).map(sender));
      const client = async (): Promise<void> => {
        for (let steps; (steps = queue.shift());) for (const step of steps) await step();
      };
      return (
        eventsPerTurn /
        ((await millisecondsOf(() => Promise.all(Array.from({ length: CLIENTS }, client)))) / 1000)
      );
    }

    const count = async (table: string): Promise<number> =>
      Number((await query(url, `select count(*) from ${table}`))[0].count);
    const targetsBefore = await count("event_target");
    const rates = { bare: [] as number[], console: [] as number[] };
    try {
      for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
        for (const name of round % 2 ? (["bare", "console"] as const) : (["console", "bare"] as const)) {
          const rate = await eventsPerSecond(senders[name]);
          if (round >= 0) rates[name].push(rate);
        }
      }
    } finally {
      await pool.end();
    }

    const sentEach = (rounds + WARM_UP_ROUNDS) * eventsPerTurn;
    const stored = (await count("sandbox_audit_event")) - site.eventsIn("small");
    if (stored !== 2 * sentEach) throw new Error(`${2 * sentEach} events were sent, and ${stored} stored.`);
    const newTargets = Math.round((100 * ((await count("event_target")) - targetsBefore)) / sentEach);
    const ratio = median(rates.console) / median(rates.bare);
    return [
      {
        title: `ingest, ${newTargets}% with a new target`,
        figures: `${summarise(rates.console, "events/s", 0)}; bare ${summarise(rates.bare, "events/s", 0)}`,
        result: `${ratio.toFixed(2)} of bare`,
        target: { text: `at least ${TARGET}`, met: ratio >= TARGET },
      },
    ];
  });
