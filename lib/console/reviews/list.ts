import { and, desc, eq, gte, inArray, type SQL } from "drizzle-orm";
import { z } from "zod";
import { reviews } from "@/db/schema";
import { REVIEW_STATUSES, VERDICTS } from "@/db/schema/values";
import {
  analysisIdSchema,
  commaList,
  pageFields,
  textSchema,
  timeFilterSchema,
  uuidSchema,
} from "@/lib/events/fields";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { cutPage, olderThan } from "../base/paging";
import { requireRole, type Actor } from "../base/roles";
import { reviewSchema, toReview } from "../records/review";

export const reviewQuerySchema = z.object({
  analysis_id: analysisIdSchema.optional(),
  status: commaList(z.enum(REVIEW_STATUSES)).optional(),
  /** A user's or token's id, or `me`. */
  assignee: textSchema(200).optional(),
  verdict: z.enum(VERDICTS).optional(),
  decided_since: timeFilterSchema.optional(),
  updated_since: timeFilterSchema.optional(),
  ...pageFields,
});
export type ReviewQuery = z.input<typeof reviewQuerySchema>;
export type ReviewFilters = Omit<z.output<typeof reviewQuerySchema>, "limit" | "cursor">;

export const reviewPageSchema = z.object({
  reviews: z.array(reviewSchema),
  next_cursor: z.string().nullable(),
});
type ReviewPage = z.infer<typeof reviewPageSchema>;

export function matchingReviews(actor: Actor, filters: ReviewFilters): SQL | undefined {
  const { analysis_id, status, assignee, verdict, decided_since, updated_since } = filters;
  return and(
    analysis_id ? eq(reviews.analysisId, analysis_id) : undefined,
    status?.length ? inArray(reviews.status, status) : undefined,
    assignee ? eq(reviews.assigneeId, assignee === "me" ? actor.id : assignee) : undefined,
    verdict ? eq(reviews.verdict, verdict) : undefined,
    decided_since ? gte(reviews.decidedAt, new Date(decided_since)) : undefined,
    updated_since ? gte(reviews.updatedAt, new Date(updated_since)) : undefined,
  );
}

/** Newest first. */
export async function listReviews(ctx: Context, query: ReviewQuery = {}): Promise<ReviewPage> {
  requireRole(ctx.actor, "reader");
  const { limit, cursor, ...filters } = parse(reviewQuerySchema, query, "bad_request");
  const rows = await ctx.db
    .select()
    .from(reviews)
    .where(
      and(matchingReviews(ctx.actor, filters), olderThan(cursor, reviews.createdAt, reviews.id, uuidSchema)),
    )
    .orderBy(desc(reviews.createdAt), desc(reviews.id))
    .limit(limit + 1);
  const { page, next_cursor } = cutPage(rows.map(toReview), limit, (row) => [row.created_at, row.id]);
  return { reviews: page, next_cursor };
}
