import { sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { pageFields } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import { EVENT_KINDS, GROUPINGS, MAX_EVENTS_COUNTED, SEVERITIES } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { fromNewestEvents, inMilliseconds } from "./sources";

export const groupQuerySchema = eventFiltersSchema.extend({ by: z.enum(GROUPINGS), limit: pageFields.limit });

const groupSchema = z.object({
  /** Empty for events that have no rule or no target. */
  key: z.string(),
  severity: z.enum(SEVERITIES),
  kinds: z.array(z.enum(EVENT_KINDS)),
  count: z.number(),
  blocked_count: z.number(),
  runs: z.int(),
  last_seen: z.iso.datetime(),
});
type EventGroup = z.infer<typeof groupSchema>;

export const eventGroupsSchema = z.object({
  groups: z.array(groupSchema),
  /** The number of groups, including those beyond `limit`. */
  group_count: z.int(),
  /** Otherwise only the newest matching events of some severity were grouped. */
  exact: z.boolean(),
});
export type EventGroups = z.infer<typeof eventGroupsSchema>;

type Row = Omit<EventGroup, "last_seen"> & { last: number; group_count: number; exact: boolean };

/** The worst severity first, and then the most attempts. */
export async function groupEvents(
  ctx: Context,
  query: z.input<typeof groupQuerySchema>,
  eventsPerSeverity = MAX_EVENTS_COUNTED,
): Promise<EventGroups> {
  requireRole(ctx.actor, "reader");
  const { by, limit, ...filters } = parse(groupQuerySchema, query, "bad_request");
  // Each severity is read by itself, so that a flood of harmless events cannot push out an older critical one.
  const wanted = SEVERITIES.filter(
    (severity) => !filters.severity?.length || filters.severity.includes(severity),
  );
  const parts: SQL[] = [];
  for (const severity of wanted) {
    const source = await fromNewestEvents(ctx.db, { ...filters, severity: [severity] }, eventsPerSeverity);
    parts.push(sql`select * from ${source.rows}`);
  }
  const severities = sql`${sql.param(SEVERITIES)}::text[]`;
  const worst = sql`max(array_position(${severities}, severity))`;

  const { rows } = await ctx.db.execute<Row>(sql`
    with newest as (${sql.join(parts, sql` union all `)})
    select ${by === "rule" ? sql`coalesce(rule, '')` : sql`path_or_addr`} as key,
      (${severities})[${worst}] as severity, array_agg(distinct kind) as kinds,
      sum(count)::float8 as count, coalesce(sum(count) filter (where blocked), 0)::float8 as blocked_count,
      count(distinct run_id)::integer as runs, ${inMilliseconds(sql`max(ts)`)} as last,
      (count(*) over ())::integer as group_count,
      not exists (select from newest group by severity having count(*) >= ${eventsPerSeverity}) as exact
    from newest
    group by 1 order by ${worst} desc, sum(count) desc, 1 limit ${limit}`);

  return {
    groups: rows.map(({ key, severity, kinds, count, blocked_count, runs, last }) => ({
      key,
      severity,
      kinds,
      count,
      blocked_count,
      runs,
      last_seen: new Date(last).toISOString(),
    })),
    group_count: rows[0]?.group_count ?? 0,
    exact: rows[0]?.exact ?? true,
  };
}
