import { desc, eq, inArray, sql } from "drizzle-orm";
import { analyses, runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { toRun } from "@/lib/console/records/run";
import { checkRuns, type CheckedRun } from "../health";

const RECENT_RUNS = 8;

/** The last few runs of each of these analyses, newest first. */
export async function listRecentRuns(ctx: Context, analysisIds: string[]): Promise<CheckedRun[]> {
  requireRole(ctx.actor, "reader");
  const recent = ctx.db
    .select()
    .from(runs)
    .where(eq(runs.analysisId, analyses.id))
    .orderBy(desc(runs.startedAt), desc(runs.id))
    .limit(RECENT_RUNS)
    .as("recent");
  const rows = await ctx.db
    .select()
    .from(analyses)
    .innerJoinLateral(recent, sql`true`)
    .where(inArray(analyses.id, analysisIds))
    .orderBy(desc(recent.startedAt), desc(recent.id));
  return checkRuns(
    ctx.db,
    rows.map((row) => toRun(row.recent)),
  );
}
