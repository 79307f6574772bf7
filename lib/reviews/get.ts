import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { withRerun, type ReviewWithRerun } from "./rerun";
import { toReview } from "./review";
import { readReview } from "./rows";

export async function getReview(ctx: Context, id: string): Promise<ReviewWithRerun> {
  requireRole(ctx.actor, "reader");
  return withRerun(ctx.db, toReview(await readReview(ctx.db, id)));
}
