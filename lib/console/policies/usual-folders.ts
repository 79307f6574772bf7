import { and, desc, eq, sql } from "drizzle-orm";
import { runs } from "@/db/schema";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { NOT_IMPORTED } from "../runs/imported";

/** What `~` and `.` stood for in the policy's latest run, or else examples. */
export async function usualFolders(ctx: Context, name: string): Promise<{ home: string; scratch: string }> {
  requireRole(ctx.actor, "reader");
  const [run] = await ctx.db
    .select({ home: runs.home, scratch: runs.scratch })
    .from(runs)
    .where(and(eq(runs.policyName, name), sql`${runs.policySource} is distinct from 'file'`, NOT_IMPORTED))
    .orderBy(desc(runs.startedAt))
    .limit(1);
  return { home: run?.home ?? "/home/user", scratch: run?.scratch ?? "/home/user/job" };
}
