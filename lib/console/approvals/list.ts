import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { approvals } from "@/db/schema";
import { analysisIdSchema, commaList, pageFields, uuidSchema } from "@/lib/events/fields";
import { APPROVAL_STATUSES } from "@/lib/policy/approval";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { cutPage, olderThan } from "../base/paging";
import { requireRole } from "../base/roles";
import { approvalSchema, IS_PENDING, readApprovals, STATUS } from "../records/approval";

export const approvalQuerySchema = z.object({
  status: commaList(z.enum(APPROVAL_STATUSES)).optional(),
  analysis_id: analysisIdSchema.optional(),
  run_id: uuidSchema.optional(),
  ...pageFields,
});

export const approvalPageSchema = z.object({
  approvals: z.array(approvalSchema),
  next_cursor: z.string().nullable(),
});

/** Newest first. */
export async function listApprovals(
  ctx: Context,
  query: z.input<typeof approvalQuerySchema> = {},
): Promise<z.infer<typeof approvalPageSchema>> {
  requireRole(ctx.actor, "reader");
  const { status, analysis_id, run_id, limit, cursor } = parse(approvalQuerySchema, query, "bad_request");
  const matching = and(
    // Pages ask for these twice a second, and only this form can use their index.
    status?.join() === "pending" ? IS_PENDING : status?.length ? inArray(STATUS, status) : undefined,
    analysis_id ? eq(approvals.analysisId, analysis_id) : undefined,
    run_id ? eq(approvals.runId, run_id) : undefined,
    olderThan(cursor, approvals.createdAt, approvals.id, uuidSchema),
  );
  const found = await readApprovals(ctx.db, matching, limit + 1);
  const { page, next_cursor } = cutPage(found, limit, (row) => [row.created_at, row.id]);
  return { approvals: page, next_cursor };
}

export async function countPendingApprovals(ctx: Context): Promise<number> {
  requireRole(ctx.actor, "reader");
  return ctx.db.$count(approvals, IS_PENDING);
}
