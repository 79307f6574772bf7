import { requireRole } from "@/lib/console/base/roles";
import type { Context } from "@/lib/console/base/context";
import { withRerun, type ReviewWithRerun } from "./rerun";
import { toReview } from "../records/review";
import { readReview } from "../records/review-rows";

export async function getReview(ctx: Context, id: string): Promise<ReviewWithRerun> {
  requireRole(ctx.actor, "reader");
  return withRerun(ctx.db, toReview(await readReview(ctx.db, id)));
}
