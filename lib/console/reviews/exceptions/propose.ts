import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { exceptions } from "@/db/schema";
import { SCOPES } from "@/db/schema/values";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { lockAnalysis } from "@/lib/console/records/analysis-lock";
import { readApproval } from "@/lib/console/records/approval";
import { allowanceSchema, scopesFor, type Exception } from "@/lib/console/records/exception";
import { readException, readExceptions, recordStep, STATE } from "@/lib/console/records/exception-rows";
import type { ReviewRow } from "@/lib/console/records/review";
import { lockReview, readReview } from "@/lib/console/records/review-rows";
import { instantSchema, textSchema, uuidSchema } from "@/lib/events/fields";
import { findBlockingEvents } from "../rejudge";
import { assessProposal } from "./assess";
import { findDeniedAttempts } from "./from-approval";
import { declineExpired } from "./withdraw";

/** Strict, since a misspelt `expires_at` would otherwise make the exception permanent. */
export const proposalSchema = z.strictObject({
  /** Give this or `approval_id`. */
  review_id: uuidSchema.optional(),
  approval_id: uuidSchema.optional(),
  ...allowanceSchema.shape,
  /** Needed only where the task's runs were under several policies. */
  policy: z.string().nullish(),
  scope: z.enum(SCOPES).default("analysis"),
  expires_at: instantSchema
    .refine((time) => Date.parse(time) > Date.now(), "must be in the future")
    .nullish(),
  reason: textSchema(2000).trim().min(1, "must not be empty"),
});
type Proposal = z.input<typeof proposalSchema>;

function requireReleased(task: ReviewRow): void {
  if (task.status === "closed" && task.verdict !== "confirmed") return;
  const state = task.status === "open" ? "has no verdict" : "was confirmed";
  throw new AppError("conflict", `An exception needs a released task, and this one ${state}.`);
}

type NewException = typeof exceptions.$inferInsert;

async function refuseTwin(tx: Queryable, wanted: NewException): Promise<void> {
  const same = and(
    inArray(STATE, ["proposed", "approved"]),
    eq(exceptions.policyName, wanted.policyName),
    eq(exceptions.scope, wanted.scope),
    wanted.scope === "analysis" ? eq(exceptions.analysisId, wanted.analysisId) : undefined,
    eq(exceptions.kind, wanted.kind),
    eq(exceptions.target, wanted.target),
  );
  const [twin] = await readExceptions(tx, same, 1);
  if (twin) throw new AppError("conflict", `${twin.proposed_by} has already proposed this exception.`);
}

/** The task or the request for approval that a proposal comes from. */
interface Grounds {
  ids: Pick<NewException, "analysisId" | "reviewId" | "approvalId">;
  denied: Parameters<typeof assessProposal>[1];
  /** Takes the analysis's lock. The attempts are judged before that, since the analysis's ingest waits on it. */
  lock(tx: Queryable): Promise<void>;
}

async function groundsInTask(
  { db, actor }: Context,
  id: string,
  policy: string | null | undefined,
): Promise<Grounds> {
  const task = await readReview(db, id);
  requireReleased(task);
  const { blockingEvents } = await findBlockingEvents(db, task.id);
  return {
    ids: { analysisId: task.analysisId, reviewId: task.id },
    denied: blockingEvents.filter(({ run }) => !policy || run.policyName === policy),
    async lock(tx) {
      requireReleased(await lockReview(tx, task.id));
      await declineExpired(tx, actor, task);
    },
  };
}

async function groundsInApproval({ db }: Context, id: string): Promise<Grounds> {
  const approval = await readApproval(db, id);
  if (approval.status === "denied")
    throw new AppError("conflict", `${approval.decided_by} denied this request.`);
  return {
    ids: { analysisId: approval.analysis_id, approvalId: approval.id },
    denied: await findDeniedAttempts(db, approval),
    lock: (tx) => lockAnalysis(tx, approval.analysis_id),
  };
}

export async function proposeException(ctx: Context, proposal: Proposal): Promise<Exception> {
  const { db, actor } = ctx;
  requireRole(actor, "reviewer");
  const { review_id, approval_id, kind, target, policy, scope, expires_at, reason } = parse(
    proposalSchema,
    proposal,
  );
  const id = review_id ?? approval_id;
  if (!id || (review_id && approval_id))
    throw new AppError("invalid", "review_id: give either this or approval_id");
  const grounds = await (review_id ? groundsInTask(ctx, id, policy) : groundsInApproval(ctx, id));
  const { whose, ...findings } = assessProposal({ kind, target }, grounds.denied);
  if (!scopesFor(whose).includes(scope)) {
    throw new AppError(
      "invalid",
      "scope: the run was under a policy file, so an exception can cover only its analysis.",
    );
  }
  const wanted: NewException = {
    ...findings,
    policyName: whose.policy,
    scope,
    ...grounds.ids,
    reason,
    expiresAt: expires_at ? new Date(expires_at) : null,
    proposedById: actor.id,
    proposedByName: actor.name,
  };

  return db.transaction(async (tx) => {
    await grounds.lock(tx);
    await refuseTwin(tx, wanted);
    const [row] = await tx.insert(exceptions).values(wanted).returning();
    if (!row) throw new Error("The new exception was not stored.");
    await recordStep(tx, actor, row, reason);
    return readException(tx, row.id);
  });
}
