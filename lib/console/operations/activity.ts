// The figures of the overview page. Each is counted by the filter that its link carries, so the two agree.
import { and, eq, gte, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { reviews, runs } from "@/db/schema";
import { RUN_OUTCOMES, type Grouping, type RunOutcome, type Severity } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { groupEvents } from "../events/group-events";
import { inMilliseconds } from "../events/sources";
import { zeros } from "../events/tally";
import { NOT_IMPORTED } from "../runs/imported";

const DAY_MS = 86_400_000;
const ROWS_SHOWN = 8;
/** Of each severity, the newest. So many are enough to rank the top few, and keep the page quick at any size. */
const NOISE_SAMPLE = 5000;
const NOISE: Severity[] = ["medium", "high", "critical"];

const querySchema = z.strictObject({ days: z.coerce.number().int().min(1).max(90).default(7) });

export interface Day {
  since: string;
  until: string;
  total: number;
  by_outcome: Record<RunOutcome, number>;
}

export interface Noise {
  top: { key: string; count: number; runs: number }[];
  /** Otherwise only the newest events were counted. */
  exact: boolean;
}

export interface Activity {
  /** The start of the first day, in UTC. */
  since: string;
  days: Day[];
  open: { count: number; oldestAgeMs: number | null };
  decided: { count: number; falsePositives: number; medianMs: number | null };
  noise: Record<Grouping, Noise> & { severities: Severity[] };
  silentHosts: { count: number; latest: { host: string; lastHeardAt: string }[] };
}

const COUNT = sql<number>`count(*)::integer`;

async function countByDay(db: Queryable, startMs: number, length: number): Promise<Day[]> {
  const day = sql<number>`floor((${inMilliseconds(sql`${runs.startedAt}`)} - ${startMs}::float8) / ${DAY_MS}::float8)::integer`;
  const rows = await db
    .select({ day, outcome: runs.outcome, count: COUNT })
    .from(runs)
    .where(gte(runs.startedAt, new Date(startMs)))
    .groupBy(sql`1`, runs.outcome);
  const startOf = (index: number): string => new Date(startMs + index * DAY_MS).toISOString();
  const days = Array.from({ length }, (_, index) => ({
    since: startOf(index),
    until: startOf(index + 1),
    total: 0,
    by_outcome: zeros(RUN_OUTCOMES),
  }));
  for (const { day: index, outcome, count } of rows) {
    const counts = days[index];
    if (counts) counts.total += count;
    if (counts && outcome) counts.by_outcome[outcome] = count;
  }
  return days;
}

async function countTasks(db: Queryable, since: Date): Promise<Pick<Activity, "open" | "decided">> {
  const [open = { count: 0, oldestAgeMs: null }] = await db
    .select({
      count: COUNT,
      oldestAgeMs: sql<number | null>`${inMilliseconds(sql`now() - min(${reviews.createdAt})`)}`,
    })
    .from(reviews)
    .where(eq(reviews.status, "open"));
  const wait = inMilliseconds(sql`${reviews.decidedAt} - ${reviews.createdAt}`);
  const [decided = { count: 0, falsePositives: 0, medianMs: null }] = await db
    .select({
      count: COUNT,
      falsePositives: sql<number>`(count(*) filter (where ${reviews.verdict} = 'false_positive'))::integer`,
      medianMs: sql<number | null>`percentile_cont(0.5) within group (order by ${wait})`,
    })
    .from(reviews)
    .where(and(eq(reviews.status, "closed"), gte(reviews.decidedAt, since)));
  return { open, decided };
}

async function findNoise(ctx: Context, by: Grouping, since: string): Promise<Noise> {
  const { groups, group_count, exact } = await groupEvents(
    ctx,
    { by, since, severity: NOISE, limit: 1000 },
    NOISE_SAMPLE,
  );
  const top = groups
    .filter(({ key }) => key !== "")
    .sort((a, b) => b.count - a.count)
    .slice(0, ROWS_SHOWN);
  return { top, exact: exact && group_count === groups.length };
}

/** A host that ran jobs in the period, and has not been heard from for a day. */
async function findSilentHosts(db: Queryable, since: Date): Promise<Activity["silentHosts"]> {
  const lastHeard = sql`max(${runs.updatedAt})`;
  const rows = await db
    .select({
      host: runs.host,
      lastMs: sql<number>`${inMilliseconds(lastHeard)}`,
      count: sql<number>`(count(*) over ())::integer`,
    })
    .from(runs)
    .where(and(gte(runs.startedAt, since), NOT_IMPORTED))
    .groupBy(runs.host)
    .having(sql`${lastHeard} < now() - interval '1 day'`)
    .orderBy(sql`${lastHeard} desc`)
    .limit(ROWS_SHOWN);
  return {
    count: rows[0]?.count ?? 0,
    latest: rows.map(({ host, lastMs }) => ({ host, lastHeardAt: new Date(lastMs).toISOString() })),
  };
}

export async function readActivity(ctx: Context, query: unknown = {}): Promise<Activity> {
  requireRole(ctx.actor, "reader");
  const { days } = parse(querySchema, query, "bad_request");
  const start = new Date((Math.floor(Date.now() / DAY_MS) - days + 1) * DAY_MS);
  const since = start.toISOString();
  return {
    since,
    days: await countByDay(ctx.db, start.getTime(), days),
    ...(await countTasks(ctx.db, start)),
    noise: {
      severities: NOISE,
      rule: await findNoise(ctx, "rule", since),
      target: await findNoise(ctx, "target", since),
    },
    silentHosts: await findSilentHosts(ctx.db, start),
  };
}
