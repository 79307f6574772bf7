import { sql, type SQL } from "drizzle-orm";
import { buildProcessTree, type ProcessTree } from "@/lib/events/process-tree";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import type { Run } from "../records/run";
import { readBriefEvents } from "./brief-events";
import {
  eventsOf,
  MAX_EVENTS_READ,
  MAX_VIOLATIONS_READ,
  NOT_A_FILE,
  stablePath,
  violationsOf,
  type RunKey,
} from "./event-sql";

/** A spawn, an exec and an exit for each of 20,000 processes. */
const MAX_LIFECYCLE_EVENTS = 60_000;

export interface RunProcesses extends ProcessTree {
  /** The `seq` of each exec of a program that the baseline never ran. */
  newExecs: Set<number>;
  processesCut: boolean;
  violationsCut: boolean;
}

export async function getRunProcesses(ctx: Context, run: Run, baseline?: RunKey): Promise<RunProcesses> {
  requireRole(ctx.actor, "reader");
  const [lifecycle, violations, newExecs] = await Promise.all([
    readBriefEvents(
      ctx.db,
      sql`(select * from ${eventsOf(run)} and ${NOT_A_FILE}
        and kind in ('process_spawn', 'process_exec', 'process_exit') order by seq limit ${MAX_LIFECYCLE_EVENTS})`,
    ),
    readBriefEvents(ctx.db, violationsOf(run)),
    baseline ? findNewExecs(ctx, run, baseline) : [],
  ]);
  const processesCut = lifecycle.length === MAX_LIFECYCLE_EVENTS;
  return {
    ...buildProcessTree(lifecycle, violations, processesCut ? lifecycle.at(-1)?.seq : undefined),
    newExecs: new Set(newExecs),
    processesCut,
    violationsCut: violations.length === MAX_VIOLATIONS_READ,
  };
}

// Grouped, not joined: with stale statistics Postgres would join two large runs by a nested loop.
async function findNewExecs({ db }: Context, run: RunKey, baseline: RunKey): Promise<number[]> {
  const execs = (of: RunKey, limit: number): SQL =>
    sql`(select ${stablePath(sql`path_or_addr`)} as program, seq, ${of === run}::boolean as own
      from ${eventsOf(of)} and ${NOT_A_FILE} and kind = 'process_exec' order by seq limit ${limit})`;
  const { rows } = await db.execute<{ seqs: number[] }>(sql`
    select array_agg(seq::float8) as seqs
    from (${execs(run, MAX_LIFECYCLE_EVENTS)} union all ${execs(baseline, MAX_EVENTS_READ)}) as execs
    group by program having bool_and(own)`);
  return rows.flatMap(({ seqs }) => seqs);
}
