import { count, sql } from "drizzle-orm";
import { z } from "zod";
import { runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { isExpired } from "./expired";
import { retentionDaysSchema } from "./settings";

export const previewQuerySchema = z.object({ days: z.coerce.number().pipe(retentionDaysSchema) });
export const previewSchema = z.object({ runs: z.int(), events: z.int() });
export type RetentionPreview = z.infer<typeof previewSchema>;

/** What a retention of so many days would remove now. */
export async function previewRetention(ctx: Context, days: number): Promise<RetentionPreview> {
  requireRole(ctx.actor, "admin");
  const [found = { runs: 0, events: 0 }] = await ctx.db
    .select({ runs: count(), events: sql`coalesce(sum(${runs.eventCount}), 0)`.mapWith(Number) })
    .from(runs)
    .where(isExpired(days));
  return found;
}
