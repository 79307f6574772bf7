import { and, eq, gte, lt, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { events, runs } from "@/db/schema";
import type { EventFilters } from "@/lib/events/filters";
import { RUN_OUTCOMES } from "@/lib/events/types";
import { matchingEvents, runsLabelled } from "./event-rows";
import { zeros } from "./tally";

export const runCountsSchema = z.object({
  /** With those that have no outcome, such as the ones that are still going. */
  total: z.int(),
  by_outcome: z.record(z.enum(RUN_OUTCOMES), z.int()),
});
export type RunCounts = z.infer<typeof runCountsSchema>;

/** The filters that are about a run itself. A run lies in a period if it started then. */
export function matchingRuns({
  analysis_id,
  run_id,
  host,
  mode,
  label,
  since,
  until,
}: EventFilters): SQL | undefined {
  return and(
    analysis_id ? eq(runs.analysisId, analysis_id) : undefined,
    run_id ? eq(runs.id, run_id) : undefined,
    host ? eq(runs.host, host) : undefined,
    mode ? eq(runs.mode, mode) : undefined,
    runsLabelled(label ?? []),
    since ? gte(runs.startedAt, new Date(since)) : undefined,
    until ? lt(runs.startedAt, new Date(until)) : undefined,
  );
}

/** A filter that is about events keeps the runs that have such an event. */
export async function countRuns(db: Queryable, filters: EventFilters): Promise<RunCounts> {
  const { severity, kind, blocked, q, target, rule } = filters;
  const ofEvents = matchingEvents({ severity, kind, blocked, q, target, rule });
  const hasEvent =
    ofEvents &&
    sql`exists (select from ${events}
    where ${events.analysisId} = ${runs.analysisId} and ${events.runId} = ${runs.id} and ${ofEvents})`;
  const rows = await db
    .select({ outcome: runs.outcome, count: sql<number>`count(*)::integer` })
    .from(runs)
    .where(and(matchingRuns(filters), hasEvent))
    .groupBy(runs.outcome);
  const counts = { total: 0, by_outcome: zeros(RUN_OUTCOMES) };
  for (const { outcome, count } of rows) {
    counts.total += count;
    if (outcome) counts.by_outcome[outcome] = count;
  }
  return counts;
}
