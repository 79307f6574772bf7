import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { runCaptures, runs } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { requireRole } from "../base/roles";

export const captureSchema = z.object({
  entry_script: z.object({ path: z.string(), text: z.string(), truncated: z.boolean() }).nullable(),
  output_tail: z.string().nullable(),
});
export type Capture = z.infer<typeof captureSchema>;

/** The script that a run launched and the end of what it printed, where its sender recorded them. */
export async function getRunCapture(ctx: Context, id: string): Promise<Capture> {
  requireRole(ctx.actor, "reader");
  const [found] = uuidSchema.safeParse(id).success
    ? await ctx.db
        .select({ entry_script: runCaptures.entryScript, output_tail: runCaptures.outputTail })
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
