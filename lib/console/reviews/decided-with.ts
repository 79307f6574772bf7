import { and, between, desc, eq, inArray, ne, sql } from "drizzle-orm";
import { actions, reviews } from "@/db/schema";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { toReview, type Review } from "../records/review";
import { withReruns, type ReviewWithRerun } from "./rerun";

/** Tasks that are decided together get their times in one transaction, once it has all their locks. */
const LONGEST_DECISION_MS = 600_000;

/** The other tasks that got this task's verdict along with it, and still have it. */
export async function getDecidedWith(ctx: Context, task: Review): Promise<ReviewWithRerun[]> {
  requireRole(ctx.actor, "reader");
  const decisionId = sql<string | null>`${actions.detail} ->> 'decision_id'`;
  const [decision] = await ctx.db
    .select({ id: decisionId, at: actions.createdAt })
    .from(actions)
    .where(and(eq(actions.subjectId, task.id), eq(actions.action, "review.decided")))
    .orderBy(desc(actions.id))
    .limit(1);
  if (!decision?.id || !task.decided_at) return [];
  const isLatest = sql`not exists (select from ${actions} as later
    where later.subject_id = ${actions.subjectId} and later.action = 'review.decided' and later.id > ${actions.id})`;
  // Separate queries, because Citus cannot join the sharded tasks to the log, which stays on its coordinator.
  const since = await ctx.db
    .select({ id: reviews.id })
    .from(reviews)
    .where(
      and(
        between(reviews.decidedAt, decision.at, new Date(Date.parse(task.decided_at) + LONGEST_DECISION_MS)),
        ne(reviews.id, task.id),
      ),
    );
  const isSince = sql`${actions.subjectId} = any(${sql.param(since.map(({ id }) => id))}::text[])`;
  const together = await ctx.db
    .select({ id: actions.subjectId })
    .from(actions)
    .where(and(isSince, eq(decisionId, decision.id), isLatest));
  const rows = await ctx.db
    .select()
    .from(reviews)
    .where(
      inArray(
        reviews.id,
        together.map(({ id }) => id),
      ),
    )
    .orderBy(reviews.analysisId);
  return withReruns(ctx.db, rows.map(toReview));
}
