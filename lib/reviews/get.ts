import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { toReview, type Review } from "./review";
import { readReview } from "./rows";

export async function getReview(ctx: Context, id: string): Promise<Review> {
  requireRole(ctx.actor, "reader");
  return toReview(await readReview(ctx.db, id));
}
