import { z } from "zod";
import { runCaptures, runs } from "@/db/schema";
import { runChangesSchema } from "@/lib/events/changes";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { CAPTURE_OF_RUN, findRun } from "./find-run";

export const changesReplySchema = z.object({ changes: runChangesSchema.nullable() });

/** What a run changed in its scratch folder, where its sender took snapshots. */
export async function getRunChanges(ctx: Context, id: string): Promise<z.infer<typeof changesReplySchema>> {
  requireRole(ctx.actor, "reader");
  const columns = { changes: runCaptures.changes };
  return findRun(id, ctx.db.select(columns).from(runs).leftJoin(runCaptures, CAPTURE_OF_RUN));
}
