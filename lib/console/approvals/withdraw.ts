import { and, eq, sql } from "drizzle-orm";
import { approvals } from "@/db/schema";
import type { Context } from "../base/context";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { IS_PENDING, isApproval, readApproval, type Approval } from "../records/approval";

/** Ends a request that nobody has answered. One that has been answered is returned as it is. */
export async function withdrawApproval({ db, actor }: Context, id: string): Promise<Approval> {
  requireRole(actor, "collector");
  return db.transaction(async (tx) => {
    const changed = await tx
      .update(approvals)
      .set({ status: sql`case when ${IS_PENDING} then 'withdrawn' else 'expired' end` })
      .where(and(isApproval(await readApproval(tx, id, actor.id)), eq(approvals.status, "pending")))
      .returning({ id: approvals.id });
    const approval = await readApproval(tx, id);
    const action = approval.status === "expired" ? "approval.expired" : "approval.withdrawn";
    if (changed.length > 0)
      await recordAction(tx, actor, action, { id: approval.id, analysisId: approval.analysis_id });
    return approval;
  });
}
