import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { runCaptures, runs } from "@/db/schema";
import { requireRole } from "@/lib/console/base/roles";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { runChangesSchema } from "@/lib/events/changes";
import { uuidSchema } from "@/lib/events/fields";

export const changesReplySchema = z.object({ changes: runChangesSchema.nullable() });

/** What a run changed in its scratch folder, where its sender took snapshots. */
export async function getRunChanges(ctx: Context, id: string): Promise<z.infer<typeof changesReplySchema>> {
  requireRole(ctx.actor, "reader");
  const [found] = uuidSchema.safeParse(id).success
    ? await ctx.db
        .select({ changes: runCaptures.changes })
        .from(runs)
        .leftJoin(
          runCaptures,
          and(eq(runCaptures.analysisId, runs.analysisId), eq(runCaptures.runId, runs.id)),
        )
        .where(eq(runs.id, id))
    : [];
  if (!found) throw new AppError("not_found", "There is no such run.");
  return found;
}
