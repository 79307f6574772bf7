import pg from "pg";
import type { TestConsole } from "@/tests/support/console";
import { query } from "@/tests/support/postgres";
import { median, summarise } from "../statistics";
import { call, EVENTS, millisecondsOf } from "./http";
import { BATCH_SIZE } from "./load";
import type { Case } from "./site";
import { inBatches, makeRuns, type Posted, type Shape } from "./workload";

const CLIENTS = 4;
const RUNS_PER_TURN = 2 * CLIENTS;
const EVENTS_PER_RUN = 5000;
const EVENTS_PER_TURN = RUNS_PER_TURN * EVENTS_PER_RUN;
export const WARM_UP_ROUNDS = 2;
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

export async function postingTo(app: TestConsole): Promise<Sender> {
  const token = await app.createToken("collector");
  return (batch) => {
    const body = Buffer.from(JSON.stringify(batch));
    return () => call(app.url + EVENTS, token, body);
  };
}

/** Each call sends runs that follow the loaded ones, and gives the events a second. */
export function senderOfTurns(url: string, loaded: Shape): (sender: Sender) => Promise<number> {
  const shape = { ...loaded, eventsPerRun: EVENTS_PER_RUN };
  let nextRun = shape.runs;
  return async (sender) => {
    const runs = await makeRuns(url, shape, nextRun, RUNS_PER_TURN);
    nextRun += RUNS_PER_TURN;
    const queue = runs.map((run) => inBatches(run, BATCH_SIZE).map(sender));
    const client = async (): Promise<void> => {
      for (let steps; (steps = queue.shift());) for (const step of steps) await step();
    };
    const milliseconds = await millisecondsOf(() => Promise.all(Array.from({ length: CLIENTS }, client)));
    return EVENTS_PER_TURN / (milliseconds / 1000);
  };
}

export const ingest: Case = (site, { rounds = 9 }) =>
  site.withScratchConsole(async (app) => {
    const url = String(app.databaseUrl);
    const pool = new pg.Pool({ connectionString: url, max: CLIENTS, idleTimeoutMillis: 0 });
    const senders = {
      bare(batch) {
        const values = bareValues(batch);
        return () => pool.query(BARE_INSERT, values);
      },
      console: await postingTo(app),
    } satisfies Record<string, Sender>;

    const eventsPerSecond = senderOfTurns(url, site.shapes.small);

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

    const sentEach = (rounds + WARM_UP_ROUNDS) * EVENTS_PER_TURN;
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
