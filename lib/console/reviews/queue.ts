import { and, desc, eq, inArray, sql, type SQL } from "drizzle-orm";
import { reviews, runs } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { cutPage, olderThan } from "../base/paging";
import { requireRole } from "../base/roles";
import { groupOf, toReview, type Review } from "../records/review";
import { matchingReviews, reviewQuerySchema, type ReviewFilters, type ReviewQuery } from "./list";
import { inQueueOrder, type Queued } from "./queue-order";

/** A task with what a line in a list needs from its run. */
export interface ListedTask extends Review {
  command: string[];
  home: string | null;
  /** The task covers more than its cause. */
  mixed: boolean;
}

export interface Queue {
  /** `size` counts a group's tasks beyond `limit` too. */
  groups: { size: number; tasks: ListedTask[] }[];
  /** Open tasks beyond `limit`. */
  more: number;
  closed: ListedTask[];
  next_cursor: string | null;
  counts: { open: number; mine: number; closed: number };
}

/** Open tasks wait for people, so they are few enough to be put in order here. */
export async function readOpenGroups(ctx: Context, filters: ReviewFilters): Promise<Queued[][]> {
  const { id, causeKey, mixed, severity, createdAt } = reviews;
  const rows = await ctx.db
    .select({ id, causeKey, mixed, severity, createdAt })
    .from(reviews)
    .where(matchingReviews(ctx.actor, { ...filters, status: ["open"] }));
  return inQueueOrder(rows.map((row) => ({ ...row, group: groupOf(row) })));
}

/** Most recently decided first. */
async function readListed(ctx: Context, where: SQL | undefined, limit: number): Promise<ListedTask[]> {
  const rows = await ctx.db
    .select({ row: reviews, command: runs.command, home: runs.home })
    .from(reviews)
    .innerJoin(runs, and(eq(runs.analysisId, reviews.analysisId), eq(runs.id, reviews.runId)))
    .where(where)
    .orderBy(desc(reviews.decidedAt), desc(reviews.id))
    .limit(limit);
  return rows.map(({ row, ...run }) => ({ ...toReview(row), ...run, mixed: row.mixed }));
}

/** Those of the tasks that are still open, in the order given. */
export async function readOpenTasks(ctx: Context, ids: string[]): Promise<ListedTask[]> {
  if (ids.length === 0) return [];
  const tasks = await readListed(ctx, and(inArray(reviews.id, ids), eq(reviews.status, "open")), ids.length);
  const places = new Map(ids.map((id, place) => [id, place]));
  return tasks.sort((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}

async function readOpen(
  ctx: Context,
  filters: ReviewFilters,
  limit: number,
): Promise<Pick<Queue, "groups" | "more">> {
  const groups = await readOpenGroups(ctx, filters);
  const ids = groups.flat().map(({ id }) => id);
  const shown = new Map((await readOpenTasks(ctx, ids.slice(0, limit))).map((task) => [task.id, task]));
  return {
    groups: groups
      .map((group) => ({ size: group.length, tasks: group.flatMap(({ id }) => shown.get(id) ?? []) }))
      .filter(({ tasks }) => tasks.length > 0),
    more: Math.max(0, ids.length - limit),
  };
}

async function countTasks(ctx: Context, analysisId: string | undefined): Promise<Queue["counts"]> {
  const countOf = (condition: SQL): SQL<number> => sql`count(*) filter (where ${condition})`.mapWith(Number);
  const [counts] = await ctx.db
    .select({
      open: countOf(sql`status = 'open'`),
      mine: countOf(sql`status = 'open' and assignee_id = ${ctx.actor.id}`),
      closed: countOf(sql`status = 'closed'`),
    })
    .from(reviews)
    .where(matchingReviews(ctx.actor, { analysis_id: analysisId }));
  return counts ?? { open: 0, mine: 0, closed: 0 };
}

/** Open tasks in the order in which to work them, and closed ones by their verdict's time. */
export async function getQueue(ctx: Context, query: ReviewQuery): Promise<Queue> {
  requireRole(ctx.actor, "reader");
  const { limit, cursor, status = ["open"], ...filters } = parse(reviewQuerySchema, query, "bad_request");
  const isClosed = and(
    matchingReviews(ctx.actor, { ...filters, status: ["closed"] }),
    olderThan(cursor, reviews.decidedAt, reviews.id, uuidSchema),
  );
  const [open, closed, counts] = await Promise.all([
    status.includes("open") && !cursor ? readOpen(ctx, filters, limit) : { groups: [], more: 0 },
    status.includes("closed") ? readListed(ctx, isClosed, limit + 1) : [],
    countTasks(ctx, filters.analysis_id),
  ]);
  const { page, next_cursor } = cutPage(closed, limit, (task) => [task.decided_at ?? "", task.id]);
  return { ...open, closed: page, next_cursor, counts };
}
