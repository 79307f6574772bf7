import { and, desc, gte, inArray, sql } from "drizzle-orm";
import { z } from "zod";
import { analyses } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { cutPage, olderThan } from "@/lib/console/base/paging";
import { requireRole } from "@/lib/console/base/roles";
import { analysisSchema, toAnalysis } from "@/lib/console/records/analysis";
import { analysisIdSchema, commaList, pageFields, textSchema, timeFilterSchema } from "@/lib/events/fields";
import { ANALYSIS_STATUSES } from "@/lib/events/types";

export const analysisQuerySchema = z.object({
  /** Part of the id, in any letter case. */
  q: textSchema(200).optional(),
  status: commaList(z.enum(ANALYSIS_STATUSES)).optional(),
  updated_since: timeFilterSchema.optional(),
  ...pageFields,
});
type AnalysisQuery = z.input<typeof analysisQuerySchema>;

export const analysisPageSchema = z.object({
  analyses: z.array(analysisSchema),
  next_cursor: z.string().nullable(),
});
export type AnalysisPage = z.infer<typeof analysisPageSchema>;

/** Newest first by creation, an order that does not shift while someone pages. */
export async function listAnalyses(ctx: Context, query: AnalysisQuery = {}): Promise<AnalysisPage> {
  requireRole(ctx.actor, "reader");
  const { q, status, updated_since, limit, cursor } = parse(analysisQuerySchema, query, "bad_request");
  const rows = await ctx.db
    .select()
    .from(analyses)
    .where(
      and(
        q ? sql`strpos(lower(${analyses.id}), lower(${q})) > 0` : undefined,
        status?.length ? inArray(analyses.status, status) : undefined,
        updated_since ? gte(analyses.updatedAt, new Date(updated_since)) : undefined,
        olderThan(cursor, analyses.createdAt, analyses.id, analysisIdSchema),
      ),
    )
    .orderBy(desc(analyses.createdAt), desc(analyses.id))
    .limit(limit + 1);
  const { page, next_cursor } = cutPage(rows.map(toAnalysis), limit, (row) => [row.created_at, row.id]);
  return { analyses: page, next_cursor };
}
