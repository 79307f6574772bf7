import { and, sql } from "drizzle-orm";
import { z } from "zod";
import { approvals } from "@/db/schema";
import { textSchema } from "@/lib/events/fields";
import { DECISION_WORDS, DECISIONS, isAllowing } from "@/lib/policy/approval";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { IS_PENDING, isApproval, readApproval, type Approval } from "../records/approval";

export const decisionSchema = z.object({
  decision: z.enum(DECISIONS),
  note: textSchema(2000).trim().nullish(),
});

function whyClosed({ status, decision, decided_by }: Approval): string {
  if (decision) return `${decided_by} has already ${DECISION_WORDS[decision]}.`;
  return status === "expired"
    ? "Its time ran out, and the attempt was denied."
    : "The job has stopped waiting.";
}

export async function decideApproval(
  ctx: Context,
  id: string,
  input: z.input<typeof decisionSchema>,
): Promise<Approval> {
  const { db, actor } = ctx;
  requireRole(actor, "reviewer");
  const { decision, note } = parse(decisionSchema, input);
  const status = isAllowing(decision) ? "allowed" : "denied";
  return db.transaction(async (tx) => {
    const changed = await tx
      .update(approvals)
      .set({ status, decision, note: note || null, decidedBy: actor.name, decidedAt: sql`now()` })
      .where(and(isApproval(await readApproval(tx, id)), IS_PENDING))
      .returning({ id: approvals.id });
    const approval = await readApproval(tx, id);
    if (changed.length === 0) throw new AppError("conflict", whyClosed(approval));
    const { analysis_id: analysisId, run_id, kind, targets } = approval;
    await recordAction(
      tx,
      actor,
      "approval.decided",
      { id: approval.id, analysisId },
      { run_id, kind, targets, decision, note },
    );
    return approval;
  });
}
