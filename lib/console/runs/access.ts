import { and, eq } from "drizzle-orm";
import { runCaptures } from "@/db/schema";
import { describeAccess, type AccessEntry } from "@/lib/policy/access";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { contextOfRun } from "@/lib/policy/recorded/recorded";
import { ifReadable } from "@/lib/policy/recorded/unreadable";
import { resolvePolicy } from "@/lib/policy/resolve";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import type { RunDetail } from "./get";

export interface RunAccess {
  entries: AccessEntry[];
  withheldVariables: string[];
}

/** What a run could see. Undefined when its sender did not record that. */
export async function getRunAccess(ctx: Context, run: RunDetail): Promise<RunAccess | undefined> {
  requireRole(ctx.actor, "reader");
  const [{ facts } = {}] = await ctx.db
    .select({ facts: runCaptures.facts })
    .from(runCaptures)
    .where(and(eq(runCaptures.analysisId, run.analysis_id), eq(runCaptures.runId, run.id)));
  const { policy, exceptions, home, scratch } = run;
  if (!facts?.found || !policy) return undefined;
  return ifReadable(() => ({
    entries: describeAccess(
      resolvePolicy(parsePolicy(policy.yaml), exceptions),
      contextOfRun({ home, scratch, facts }),
    ),
    withheldVariables: facts.withheldVariables ?? [],
  }));
}
