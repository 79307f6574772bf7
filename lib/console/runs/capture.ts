import { z } from "zod";
import { runCaptures, runs } from "@/db/schema";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { CAPTURE_OF_RUN, findRun } from "./find-run";

export const captureSchema = z.object({
  entry_script: z.object({ path: z.string(), text: z.string(), truncated: z.boolean() }).nullable(),
  output_tail: z.string().nullable(),
});
export type Capture = z.infer<typeof captureSchema>;

/** The script that a run launched and the end of what it printed, where its sender recorded them. */
export async function getRunCapture(ctx: Context, id: string): Promise<Capture> {
  requireRole(ctx.actor, "reader");
  const columns = { entry_script: runCaptures.entryScript, output_tail: runCaptures.outputTail };
  return findRun(id, ctx.db.select(columns).from(runs).leftJoin(runCaptures, CAPTURE_OF_RUN));
}
