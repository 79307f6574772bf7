import { and, desc, eq, gte, isNotNull, isNull, or, type SQL } from "drizzle-orm";
import { z } from "zod";
import { runs } from "@/db/schema";
import { commaList, pageFields, timeFilterSchema, uuidSchema } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import { RUN_OUTCOMES } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { cutPage, olderThan } from "../base/paging";
import { requireRole } from "../base/roles";
import { matchingRuns } from "../events/count-runs";
import { RUN_STATUSES, runSchema, toRun } from "../records/run";
import { checkRuns, type CheckedRun } from "./health";

const statusOrOutcome = z.enum([...RUN_STATUSES, ...RUN_OUTCOMES, "incomplete"]);

export const runQuerySchema = z.object({
  ...eventFiltersSchema.pick({ analysis_id: true, host: true, label: true, since: true, until: true }).shape,
  status: commaList(statusOrOutcome).optional(),
  updated_since: timeFilterSchema.optional(),
  ...pageFields,
});
type RunQuery = z.input<typeof runQuerySchema>;

export const runPageSchema = z.object({ runs: z.array(runSchema), next_cursor: z.string().nullable() });
export type RunPage = z.infer<typeof runPageSchema>;

/** Newest first. */
export async function listRuns(ctx: Context, query: RunQuery = {}): Promise<RunPage> {
  requireRole(ctx.actor, "reader");
  const {
    status = [],
    updated_since,
    limit,
    cursor,
    ...filters
  } = parse(runQuerySchema, query, "bad_request");
  const rows = await ctx.db
    .select()
    .from(runs)
    .where(
      and(
        matchingRuns(filters),
        or(...status.map(hasStatus)),
        updated_since ? changedSince(new Date(updated_since)) : undefined,
        olderThan(cursor, runs.startedAt, runs.id, uuidSchema),
      ),
    )
    .orderBy(desc(runs.startedAt), desc(runs.id))
    .limit(limit + 1);
  const { page, next_cursor } = cutPage(rows.map(toRun), limit, (run) => [run.started_at, run.id]);
  return { runs: page, next_cursor };
}

export async function listCheckedRuns(
  ctx: Context,
  query: RunQuery = {},
): Promise<{ runs: CheckedRun[]; next_cursor: string | null }> {
  const page = await listRuns(ctx, query);
  return { ...page, runs: await checkRuns(ctx.db, page.runs) };
}

function changedSince(time: Date): SQL | undefined {
  return or(gte(runs.updatedAt, time), gte(runs.markedAt, time));
}

function hasStatus(status: z.infer<typeof statusOrOutcome>): SQL {
  if (status === "running") return isNull(runs.finishedAt);
  if (status === "finished") return isNotNull(runs.finishedAt);
  if (status === "incomplete") return isNotNull(runs.incomplete);
  return eq(runs.outcome, status);
}
