import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { runCaptures, runs } from "@/db/schema";
import { runChangesSchema } from "@/lib/events/changes";
import { uuidSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { requireRole } from "../base/roles";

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
