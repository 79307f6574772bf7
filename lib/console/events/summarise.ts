import { and, eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { analyses } from "@/db/schema";
import { summaryQuerySchema, type SummaryQuery } from "@/lib/events/filters";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { type Cell, tally, zeros } from "./tally";

export const summarySchema = z.object({
  total: z.number(),
  by_severity: z.record(z.enum(SEVERITIES), z.number()),
  by_kind: z.record(z.enum(EVENT_KINDS), z.number()),
  blocked_count: z.number(),
  quarantined_analyses: z.int(),
});
export type Summary = z.infer<typeof summarySchema>;

/** Sums of `count` over exactly `[since, until)`. Of the filters, only the analysis narrows `quarantined_analyses`. */
export async function summarise(ctx: Context, query: SummaryQuery = {}): Promise<Summary> {
  requireRole(ctx.actor, "reader");
  const filters = parse(summaryQuerySchema, query, "bad_request");
  const { cells } = await tally(ctx.db, filters);
  return summaryOf(ctx.db, cells, filters.analysis_id);
}

export async function summaryOf(db: Queryable, cells: Cell[], analysisId?: string): Promise<Summary> {
  const summary: Summary = {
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
