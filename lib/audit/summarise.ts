import { and, eq, gte, lt, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { analyses, events, rollups } from "@/db/schema";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { parse } from "@/lib/errors";
import { END_OF_TIME } from "@/lib/events/fields";
import { summaryQuerySchema, type SummaryQuery } from "@/lib/events/filters";
import { EVENT_KINDS, SEVERITIES, type EventKind, type Severity } from "@/lib/events/types";
import { tile, type Span } from "./spans";

export const summarySchema = z.object({
  total: z.number(),
  by_severity: z.record(z.enum(SEVERITIES), z.number()),
  by_kind: z.record(z.enum(EVENT_KINDS), z.number()),
  blocked_count: z.number(),
  quarantined_analyses: z.int(),
});
export type Summary = z.infer<typeof summarySchema>;

type Filters = z.output<typeof summaryQuerySchema>;
type Group = { kind: EventKind; severity: Severity; blocked: boolean; count: number };

/** Sums of `count` over exactly `[since, until)`. Of the filters, only the analysis narrows `quarantined_analyses`. */
export async function summarise(ctx: Context, query: SummaryQuery = {}): Promise<Summary> {
  requireRole(ctx.actor, "reader");
  const filters = parse(summaryQuerySchema, query, "bad_request");
  const summary: Summary = {
    total: 0,
    by_severity: zeros(SEVERITIES),
    by_kind: zeros(EVENT_KINDS),
    blocked_count: 0,
    quarantined_analyses: await ctx.db.$count(
      analyses,
      and(
        eq(analyses.status, "quarantined"),
        filters.analysis_id ? eq(analyses.id, filters.analysis_id) : undefined,
      ),
    ),
  };
  for (const { kind, severity, blocked, count } of await countGroups(ctx, filters)) {
    summary.total += count;
    summary.by_severity[severity] += count;
    summary.by_kind[kind] += count;
    if (blocked) summary.blocked_count += count;
  }
  return summary;
}

async function countGroups(ctx: Context, filters: Filters): Promise<Group[]> {
  const { since, until } = filters;
  const spans = tile(since ? Date.parse(since) : 0, until ? Date.parse(until) : END_OF_TIME);
  if (spans.length === 0) return [];
  const parts = spans.map((span) => countsIn(span, filters));
  const { rows } = await ctx.db.execute<Group>(sql`
    select kind, severity, blocked, sum(count)::float8 as count
    from (${sql.join(parts, sql` union all `)}) as parts
    group by kind, severity, blocked`);
  return rows;
}

function countsIn({ from, to, widthSeconds }: Span, { analysis_id, host, mode }: Filters): SQL {
  const [table, time] = widthSeconds ? [rollups, rollups.bucket] : [events, events.ts];
  const matching = and(
    widthSeconds ? eq(rollups.widthSeconds, widthSeconds) : undefined,
    gte(time, new Date(from)),
    lt(time, new Date(to)),
    analysis_id ? eq(table.analysisId, analysis_id) : undefined,
    host ? eq(table.host, host) : undefined,
    mode ? eq(table.mode, mode) : undefined,
  );
  return sql`select kind, severity, blocked, count from ${table} where ${matching}`;
}

function zeros<Key extends string>(keys: readonly Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;
}
