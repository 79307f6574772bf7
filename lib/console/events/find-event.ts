import { and, eq } from "drizzle-orm";
import { events, runs } from "@/db/schema";
import type { StoredEvent } from "@/lib/events/stored";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { toStoredEvent } from "./event-rows";

export async function findEvent(ctx: Context, runId: string, seq: number): Promise<StoredEvent | undefined> {
  requireRole(ctx.actor, "reader");
  // The run supplies the analysis, with which the event's key begins.
  const [row] = await ctx.db
    .select({ event: events })
    .from(runs)
    .innerJoin(events, and(eq(events.analysisId, runs.analysisId), eq(events.runId, runs.id)))
    .where(and(eq(runs.id, runId), eq(events.seq, seq)))
    .limit(1);
  return row && toStoredEvent(row.event);
}
