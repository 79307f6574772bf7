import type { Context } from "../base/context";
import { hasRole, requireRole } from "../base/roles";
import { readApproval, type Approval } from "../records/approval";

/** A collector sees only its own. */
export async function getApproval({ db, actor }: Context, id: string): Promise<Approval> {
  requireRole(actor, "reader", "collector");
  return readApproval(db, id, hasRole(actor, "reader") ? undefined : actor.id);
}
