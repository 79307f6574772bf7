import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { exceptions } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { cutPage, olderThan } from "@/lib/console/base/paging";
import { requireRole } from "@/lib/console/base/roles";
import { IS_UNEXPIRED } from "@/lib/console/records/active-exceptions";
import { EXCEPTION_STATES, exceptionSchema } from "@/lib/console/records/exception";
import { readExceptions, STATE } from "@/lib/console/records/exception-rows";
import { analysisIdSchema, commaList, pageFields, textSchema, uuidSchema } from "@/lib/events/fields";

export const exceptionQuerySchema = z.object({
  status: commaList(z.enum(EXCEPTION_STATES)).optional(),
  policy: textSchema(255).optional(),
  analysis_id: analysisIdSchema.optional(),
  review_id: uuidSchema.optional(),
  approval_id: uuidSchema.optional(),
  ...pageFields,
});
type ExceptionQuery = z.input<typeof exceptionQuerySchema>;

export const exceptionPageSchema = z.object({
  exceptions: z.array(exceptionSchema),
  next_cursor: z.string().nullable(),
});
export type ExceptionPage = z.infer<typeof exceptionPageSchema>;

/** Newest first. */
export async function listExceptions(ctx: Context, query: ExceptionQuery = {}): Promise<ExceptionPage> {
  requireRole(ctx.actor, "reader");
  const { status, policy, analysis_id, review_id, approval_id, limit, cursor } = parse(
    exceptionQuerySchema,
    query,
    "bad_request",
  );
  const matching = and(
    status?.length ? inArray(STATE, status) : undefined,
    policy ? eq(exceptions.policyName, policy) : undefined,
    analysis_id ? eq(exceptions.analysisId, analysis_id) : undefined,
    review_id ? eq(exceptions.reviewId, review_id) : undefined,
    approval_id ? eq(exceptions.approvalId, approval_id) : undefined,
    olderThan(cursor, exceptions.createdAt, exceptions.id, uuidSchema),
  );
  const found = await readExceptions(ctx.db, matching, limit + 1);
  const { page, next_cursor } = cutPage(found, limit, (row) => [row.created_at, row.id]);
  return { exceptions: page, next_cursor };
}

export async function countWaitingExceptions(ctx: Context): Promise<number> {
  requireRole(ctx.actor, "reader");
  return ctx.db.$count(exceptions, and(eq(exceptions.status, "proposed"), IS_UNEXPIRED));
}
