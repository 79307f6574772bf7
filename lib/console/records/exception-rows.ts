import { and, desc, eq, inArray, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { analyses, exceptions, reviews } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import { AppError } from "../base/errors";
import { recordAction } from "../base/record-action";
import type { Actor } from "../base/roles";
import { IS_UNEXPIRED, type ExceptionRow } from "./active-exceptions";
import type { Exception, ExceptionState } from "./exception";

export const STATE = sql<ExceptionState>`case
  when ${exceptions.status} in ('proposed', 'approved') and not ${IS_UNEXPIRED} then 'expired'
  else ${exceptions.status} end`;

/** Newest first. */
export async function readExceptions(
  db: Queryable,
  where: SQL | undefined,
  limit: number,
): Promise<Exception[]> {
  const rows = await db
    .select({ row: exceptions, status: STATE })
    .from(exceptions)
    .where(where)
    .orderBy(desc(exceptions.createdAt), desc(exceptions.id))
    .limit(limit);
  // Citus cannot join these sharded tables to the exceptions, which stay on its coordinator.
  const analysisIds = rows.map(({ row }) => row.analysisId);
  const reviewIds = rows.flatMap(({ row }) => row.reviewId ?? []);
  const origins = await db
    .select({
      analysisId: analyses.id,
      status: analyses.status,
      reviewId: reviews.id,
      verdict: reviews.verdict,
    })
    .from(analyses)
    .leftJoin(reviews, and(eq(reviews.analysisId, analyses.id), inArray(reviews.id, reviewIds)))
    .where(inArray(analyses.id, analysisIds));
  const statuses = new Map(origins.map(({ analysisId, status }) => [analysisId, status]));
  const verdicts = new Map(origins.map(({ reviewId, verdict }) => [reviewId, verdict]));
  return rows.map(({ row, status }) => ({
    id: row.id,
    status,
    kind: row.kind,
    target: row.target,
    policy: row.policyName,
    scope: row.scope,
    analysis_id: row.analysisId,
    analysis_status: statuses.get(row.analysisId) ?? "active",
    review_id: row.reviewId,
    approval_id: row.approvalId,
    review_verdict: verdicts.get(row.reviewId) ?? null,
    cause_severity: row.causeSeverity,
    narrowest: row.narrowest,
    opens: row.opens ?? [],
    reason: row.reason,
    expires_at: row.expiresAt?.toISOString() ?? null,
    proposed_by: row.proposedByName,
    created_at: row.createdAt.toISOString(),
    decided_by: row.decidedByName,
    decided_at: row.decidedAt?.toISOString() ?? null,
    decision_note: row.decisionNote,
    revoked_by: row.revokedByName,
    revoked_at: row.revokedAt?.toISOString() ?? null,
  }));
}

async function findOne<Row>(id: string, read: (where: SQL) => Promise<Row[]>): Promise<Row> {
  const [found] = uuidSchema.safeParse(id).success ? await read(eq(exceptions.id, id)) : [];
  if (!found) throw new AppError("not_found", "There is no such exception.");
  return found;
}

export function readException(db: Queryable, id: string): Promise<Exception> {
  return findOne(id, (where) => readExceptions(db, where, 1));
}

export function readExceptionRow(db: Queryable, id: string): Promise<ExceptionRow> {
  return findOne(id, (where) => db.select().from(exceptions).where(where));
}

/** Logs the step that gave the row its status. The subject is the task, so that its history tells the whole story. */
export function recordStep(
  tx: Queryable,
  actor: Actor,
  row: ExceptionRow,
  note?: string | null,
): Promise<void> {
  const { id, kind, target, status, reviewId, approvalId, analysisId } = row;
  const detail = { exception: { id, kind, target }, note };
  return recordAction(
    tx,
    actor,
    `exception.${status}`,
    { id: reviewId ?? approvalId ?? id, analysisId },
    detail,
  );
}
