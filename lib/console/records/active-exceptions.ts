import { and, eq, or, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { exceptions } from "@/db/schema";
import { analysisIdSchema, textSchema } from "@/lib/events/fields";
import type { ExceptionStatus, PolicyException } from "@/lib/policy/exception";
import { POLICY_SOURCES, type PolicySource } from "@/lib/policy/names";
import { policyExceptionSchema } from "@/lib/policy/recorded/run-schemas";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";

export type ExceptionRow = typeof exceptions.$inferSelect;

/** Whose exceptions are wanted. Without an analysis, only those of the whole policy. */
export interface Beneficiary {
  policy: string;
  /** Null, for a run that did not say, counts as a named policy. */
  source?: PolicySource | null;
  analysisId?: string;
}

export const IS_UNEXPIRED = sql`(${exceptions.expiresAt} is null or ${exceptions.expiresAt} > now())`;

export function toPolicyException({ id, kind, target, expiresAt }: ExceptionRow): PolicyException {
  return { id, kind, target, expires_at: expiresAt?.toISOString() ?? null };
}

/** The exceptions that would apply to a run that started now, oldest first. */
export async function activeExceptions(db: Queryable, whose: Beneficiary): Promise<PolicyException[]> {
  return (await readUnexpired(db, "approved", whose)).map(toPolicyException);
}

/** The proposed exceptions that would also apply to that run if an admin approved them. */
export async function waitingExceptions(db: Queryable, whose: Beneficiary): Promise<PolicyException[]> {
  return (await readUnexpired(db, "proposed", whose)).map(toPolicyException);
}

async function readUnexpired(
  db: Queryable,
  status: ExceptionStatus,
  { policy, source, analysisId }: Beneficiary,
): Promise<ExceptionRow[]> {
  // Anyone can give a file a policy's name, so a file gets nothing by its name alone.
  const forPolicy = source === "file" ? sql`false` : eq(exceptions.scope, "policy");
  const forAnalysis =
    analysisId === undefined
      ? undefined
      : and(eq(exceptions.scope, "analysis"), eq(exceptions.analysisId, analysisId));
  return db
    .select()
    .from(exceptions)
    .where(
      and(
        eq(exceptions.policyName, policy),
        eq(exceptions.status, status),
        IS_UNEXPIRED,
        or(forPolicy, forAnalysis),
      ),
    )
    .orderBy(exceptions.createdAt, exceptions.id);
}

export const activeQuerySchema = z.object({
  policy: textSchema(1000).min(1),
  source: z.enum(POLICY_SOURCES),
  analysis_id: analysisIdSchema.optional(),
});

export const activeExceptionsSchema = z.object({
  exceptions: z.array(policyExceptionSchema),
  /** The ids of those that hold for every analysis. */
  policy_wide: z.array(z.string()),
});

export async function getActiveExceptions(
  ctx: Context,
  query: z.input<typeof activeQuerySchema>,
): Promise<z.infer<typeof activeExceptionsSchema>> {
  requireRole(ctx.actor, "collector", "reader");
  const { policy, source, analysis_id } = parse(activeQuerySchema, query, "bad_request");
  const rows = await readUnexpired(ctx.db, "approved", { policy, source, analysisId: analysis_id });
  return {
    exceptions: rows.map(toPolicyException),
    policy_wide: rows.flatMap(({ id, scope }) => (scope === "policy" ? id : [])),
  };
}
