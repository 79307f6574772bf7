import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { analyses, events } from "@/db/schema";
import { eventFiltersSchema, type EventFilters } from "@/lib/events/filters";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { countRuns, runCountsSchema } from "./count-runs";
import { matchingEvents, runsLabelled, amongRunsLabelled } from "./event-rows";
import { fromRollups, rollupsCanAnswer } from "./sources";
import { type Cell, tally, zeros } from "./tally";

export const eventSumsSchema = z.object({
  total: z.number(),
  by_severity: z.record(z.enum(SEVERITIES), z.number()),
  by_kind: z.record(z.enum(EVENT_KINDS), z.number()),
  blocked_count: z.number(),
  quarantined_analyses: z.int(),
});
export type EventSums = z.infer<typeof eventSumsSchema>;

export const summarySchema = eventSumsSchema.extend({ runs: runCountsSchema });

type Count = Pick<Cell, "kind" | "severity" | "blocked" | "count">;

/** For the filters that rollups cannot answer. It reads every match, since a summary is exact. */
function sumEvents(db: Queryable, { label, ...filters }: EventFilters): Promise<Count[]> {
  const { kind, severity, blocked } = events;
  return db
    .select({ kind, severity, blocked, count: sql<number>`sum(${events.count})::float8` })
    .from(events)
    .where(and(matchingEvents(filters), label?.length ? amongRunsLabelled(label) : undefined))
    .groupBy(kind, severity, blocked);
}

/**
 * Rollups know analyses and not runs. But a label such as a team's is usually on all of an analysis's runs, so only
 * the other analyses' events have to be read. A run that retention is removing is still in the rollups.
 */
async function sumLabelled(db: Queryable, labels: string[], filters: EventFilters): Promise<Count[]> {
  const isLabelled = runsLabelled(labels);
  const rolledUp = fromRollups(filters, undefined, sql`analysis_id in (select analysis_id from whole)`);
  const { rows } = await db.execute<Count>(sql`
    with whole as materialized (
      select analysis_id from run where analysis_id in (select analysis_id from run where ${isLabelled})
        and not exists (select from run_removal where run_removal.analysis_id = run.analysis_id)
      group by analysis_id having bool_and(coalesce(${isLabelled}, false))
    ),
    others as materialized (
      select id from run where ${isLabelled} and not exists (select from whole where whole.analysis_id = run.analysis_id)
    )
    select kind, severity, blocked, sum(count)::float8 as count from (
      select kind, severity, blocked, sum(count) as count from ${rolledUp.rows} group by 1, 2, 3
      union all
      select kind, severity, blocked, sum(count) from ${events}
      where ${and(sql`run_id = any(array(select id from others))`, matchingEvents(filters))} group by 1, 2, 3
    ) as parts group by 1, 2, 3`);
  return rows;
}

async function countEvents(db: Queryable, filters: EventFilters): Promise<Count[]> {
  const { label, ...others } = filters;
  if (!rollupsCanAnswer(others)) return sumEvents(db, filters);
  return label?.length ? sumLabelled(db, label, others) : (await tally(db, filters)).cells;
}

/** Sums of `count` over exactly `[since, until)`. Of the filters, only the analysis narrows `quarantined_analyses`. */
export async function summarise(
  ctx: Context,
  query: z.input<typeof eventFiltersSchema> = {},
): Promise<z.infer<typeof summarySchema>> {
  requireRole(ctx.actor, "reader");
  const { db } = ctx;
  const filters = parse(eventFiltersSchema, query, "bad_request");
  const cells = await countEvents(db, filters);
  return { ...(await sumsOf(db, cells, filters.analysis_id)), runs: await countRuns(db, filters) };
}

export async function sumsOf(db: Queryable, cells: Count[], analysisId?: string): Promise<EventSums> {
  const summary: EventSums = {
    total: 0,
    by_severity: zeros(SEVERITIES),
    by_kind: zeros(EVENT_KINDS),
    blocked_count: 0,
    quarantined_analyses: await db.$count(
      analyses,
      and(eq(analyses.status, "quarantined"), analysisId ? eq(analyses.id, analysisId) : undefined),
    ),
  };
  for (const { kind, severity, blocked, count } of cells) {
    summary.total += count;
    summary.by_severity[severity] += count;
    summary.by_kind[kind] += count;
    if (blocked) summary.blocked_count += count;
  }
  return summary;
}
