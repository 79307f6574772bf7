import { eq } from "drizzle-orm";
import { analyses } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { toAnalysis, type Analysis } from "@/lib/console/records/analysis";
import { analysisIdSchema } from "@/lib/events/fields";

export async function getAnalysis(ctx: Context, id: string): Promise<Analysis> {
  requireRole(ctx.actor, "reader", "collector");
  const [row] = analysisIdSchema.safeParse(id).success
    ? await ctx.db.select().from(analyses).where(eq(analyses.id, id))
    : [];
  if (!row) throw new AppError("not_found", "No run of this analysis has been recorded.");
  return toAnalysis(row);
}
