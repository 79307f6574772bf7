import { eq } from "drizzle-orm";
import { analyses } from "@/db/schema";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { AppError } from "@/lib/errors";
import { analysisIdSchema } from "@/lib/events/fields";
import { toAnalysis, type Analysis } from "./analysis";

export async function getAnalysis(ctx: Context, id: string): Promise<Analysis> {
  requireRole(ctx.actor, "reader", "collector");
  const [row] = analysisIdSchema.safeParse(id).success
    ? await ctx.db.select().from(analyses).where(eq(analyses.id, id))
    : [];
  if (!row) throw new AppError("not_found", "No run of this analysis has been recorded.");
  return toAnalysis(row);
}
