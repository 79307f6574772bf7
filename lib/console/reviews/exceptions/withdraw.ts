import { and, eq, not, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { exceptions } from "@/db/schema";
import type { Actor } from "@/lib/console/base/roles";
import { IS_UNEXPIRED } from "@/lib/console/records/active-exceptions";
import { recordStep } from "@/lib/console/records/exception-rows";
import type { ReviewRow } from "@/lib/console/records/review";

/** The caller holds the analysis's lock. */
async function declineProposals(
  tx: Queryable,
  actor: Actor,
  task: ReviewRow,
  which: SQL,
  note: string,
): Promise<void> {
  const declined = await tx
    .update(exceptions)
    .set({
      status: "declined",
      decidedByName: actor.name,
      decidedAt: sql`clock_timestamp()`,
      decisionNote: note,
    })
    .where(and(eq(exceptions.reviewId, task.id), eq(exceptions.status, "proposed"), which))
    .returning();
  for (const row of declined) await recordStep(tx, actor, row, note);
}

/** A proposal rests on its task's release, and falls with it. */
export function withdrawProposals(tx: Queryable, actor: Actor, task: ReviewRow): Promise<void> {
  return declineProposals(tx, actor, task, IS_UNEXPIRED, "Withdrawn, because the task was reopened.");
}

/** Makes way for a new proposal: the table holds one of a kind, expired or not. */
export function declineExpired(tx: Queryable, actor: Actor, task: ReviewRow): Promise<void> {
  return declineProposals(tx, actor, task, not(IS_UNEXPIRED), "Withdrawn, because it expired unanswered.");
}
