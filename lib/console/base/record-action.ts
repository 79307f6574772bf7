import type { Queryable } from "@/db/client";
import { actions } from "@/db/schema";
import type { Actor } from "./roles";

export type ActionName =
  | "review.opened"
  | "review.joined"
  | "review.escalated"
  | "review.extended"
  | "review.late_violation"
  | "review.quarantined"
  | "review.claimed"
  | "review.assigned"
  | "review.unassigned"
  | "review.commented"
  | "review.decided"
  | "review.reopened"
  | "policy.saved"
  | "assignment.saved"
  | "assignment.removed"
  | "exception.proposed"
  | "exception.approved"
  | "exception.declined"
  | "exception.revoked"
  | "approval.requested"
  | "approval.decided"
  | "approval.expired"
  | "approval.withdrawn"
  | "retention.changed"
  | "token.created"
  | "token.revoked"
  | "user.created"
  | "user.invited"
  | "user.changed"
  | "user.link_issued"
  | "user.password_set"
  | "webhook.created"
  | "webhook.changed"
  | "webhook.removed"
  | "webhook.secret_replaced"
  | "webhook.tested"
  | "webhook.redelivered";

/** Call it in the transaction that makes the change, so that the log and the data always agree. */
export async function recordAction(
  tx: Queryable,
  actor: Pick<Actor, "id" | "name">,
  action: ActionName,
  subject: { id: string; analysisId?: string },
  detail?: Record<string, unknown>,
): Promise<void> {
  await tx.insert(actions).values({
    analysisId: subject.analysisId,
    actorId: actor.id,
    actorName: actor.name,
    action,
    subjectId: subject.id,
    detail,
  });
}
