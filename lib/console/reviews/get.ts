import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { toReview } from "../records/review";
import { readReview } from "../records/review-rows";
import { withRerun, type ReviewWithRerun } from "./rerun";

export async function getReview(ctx: Context, id: string): Promise<ReviewWithRerun> {
  requireRole(ctx.actor, "reader");
  return withRerun(ctx.db, toReview(await readReview(ctx.db, id)));
}
