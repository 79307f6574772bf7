import { sql } from "drizzle-orm";
import type { BriefEvent } from "@/lib/events/brief";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import type { Run } from "../records/run";
import { readBriefEvents } from "./brief-events";
import { EPOCH_MS, eventsOf, MAX_EVENTS_READ, violationSeverities, violationsOf } from "./event-sql";

const MAX_SLICES = 80;
const MAX_STEPS = 2000;

export type Lane = "violations" | "processes" | "network" | "writes" | "reads";

export interface RunTimeline {
  /** Milliseconds since 1970. */
  start: number;
  sliceMs: number;
  slices: number;
  /** Sums of `count`, for the slices in which a lane has any. */
  activity: { lane: Lane; slice: number; count: number }[];
  /** Violations, and everything but allowed reads and the starts and exits of processes. */
  steps: BriefEvent[];
  activityCut: boolean;
  stepsCut: boolean;
}

export async function getRunTimeline(ctx: Context, run: Run): Promise<RunTimeline> {
  requireRole(ctx.actor, "reader");
  const { rows: ends } = await ctx.db.execute<{ at: number }>(sql`
    (select ${EPOCH_MS} as at from ${eventsOf(run)} order by ts limit 1) union all
    (select ${EPOCH_MS} from ${eventsOf(run)} order by ts desc limit 1)`);
  const times = [run.started_at, run.finished_at ?? run.started_at]
    .map(Date.parse)
    .concat(ends.map(({ at }) => at));
  const start = Math.min(...times);
  const lengthMs = Math.max(...times) + 1 - start;
  const sliceMs = Math.ceil(lengthMs / MAX_SLICES);

  const slice = sql`floor((${EPOCH_MS} - ${start}) / ${sliceMs})::integer as slice`;
  const firstEvents = sql`${eventsOf(run)} and seq <= ${MAX_EVENTS_READ}`;
  const [activity, steps] = await Promise.all([
    ctx.db.execute<RunTimeline["activity"][number]>(sql`
      select lane, slice, sum(count::float8) as count from (
        select case
          when kind = 'fs_read' then 'reads' when kind = 'fs_write' then 'writes'
          when kind in ('process_spawn', 'process_exec') then 'processes'
          when kind in ('net_connect', 'net_listen', 'dns_query') then 'network' end as lane, ${slice}, count
        from ${firstEvents}
        union all select 'violations', ${slice}, count from ${violationsOf(run)} as violations
      ) as laned where lane is not null group by lane, slice`),
    readBriefEvents(
      ctx.db,
      sql`((select * from ${firstEvents} and kind not in ('process_spawn', 'process_exit')
          and not (kind = 'fs_read' and allowed) and (kind = 'degradation' or severity not in ${violationSeverities(run)})
          order by seq limit ${MAX_STEPS})
        union all ${violationsOf(run)})`,
    ),
  ]);
  return {
    start,
    sliceMs,
    slices: Math.ceil(lengthMs / sliceMs),
    activity: activity.rows,
    steps,
    activityCut: run.event_count > MAX_EVENTS_READ,
    stepsCut: steps.length >= MAX_STEPS,
  };
}
