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
import { matchingEvents, amongRunsLabelled } from "./event-rows";
import { rollupsCanAnswer } from "./sources";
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

/** Sums of `count` over exactly `[since, until)`. Of the filters, only the analysis narrows `quarantined_analyses`. */
export async function summarise(
  ctx: Context,
  query: z.input<typeof eventFiltersSchema> = {},
): Promise<z.infer<typeof summarySchema>> {
  requireRole(ctx.actor, "reader");
  const { db } = ctx;
  const filters = parse(eventFiltersSchema, query, "bad_request");
  const cells = rollupsCanAnswer(filters) ? (await tally(db, filters)).cells : await sumEvents(db, filters);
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
