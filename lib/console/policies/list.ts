import { desc, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { policyVersions, runs } from "@/db/schema";
import { PRESET_NAMES } from "@/lib/policy/document";
import { isPresetName } from "@/lib/policy/names";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { NOT_IMPORTED } from "../runs/imported";
import { builtInSummary, summaryOf, versionSummarySchema } from "./policy";
import { SUMMARY_COLUMNS } from "./summary-columns";

const listedPolicySchema = versionSummarySchema.extend({
  preset: z.boolean(),
  runs_last_week: z.int(),
  last_run_at: z.string().nullable(),
});
export type ListedPolicy = z.infer<typeof listedPolicySchema>;
export const policyListSchema = z.object({ policies: z.array(listedPolicySchema) });

type Use = { name: string; recent: number; last_ms: number | null };

const ofPolicy = (name: string): SQL => sql`from ${runs}
  where ${runs.policyName} = ${name} and ${runs.policySource} is distinct from 'file' and ${NOT_IMPORTED}`;

async function runsUnder(db: Queryable, names: string[]): Promise<Map<string, Use>> {
  // A subquery for each policy, because only a constant name lets an index find the newest run on every shard.
  const uses = names.map(
    (name) => sql`select ${name}::text as name,
      (select count(*)::int ${ofPolicy(name)} and ${runs.startedAt} > now() - interval '7 days') as recent,
      (select (extract(epoch from max(${runs.startedAt})) * 1000)::float8 ${ofPolicy(name)}) as last_ms`,
  );
  const { rows } = await db.execute<Use>(sql.join(uses, sql` union all `));
  return new Map(rows.map((row) => [row.name, row]));
}

/** The current version of every saved policy, by name, and then the presets that have none. */
export async function listPolicies(ctx: Context): Promise<z.infer<typeof policyListSchema>> {
  requireRole(ctx.actor, "reader");
  const saved = await ctx.db
    .selectDistinctOn([policyVersions.name], SUMMARY_COLUMNS)
    .from(policyVersions)
    .orderBy(policyVersions.name, desc(policyVersions.version));
  const untouched = PRESET_NAMES.filter((preset) => !saved.some(({ name }) => name === preset));
  const summaries = [...saved.map(summaryOf), ...untouched.map(builtInSummary)];

  const uses = await runsUnder(
    ctx.db,
    summaries.map(({ name }) => name),
  );
  const policies = summaries.map((summary) => {
    const { recent = 0, last_ms = null } = uses.get(summary.name) ?? {};
    return {
      ...summary,
      preset: isPresetName(summary.name),
      runs_last_week: recent,
      last_run_at: last_ms === null ? null : new Date(last_ms).toISOString(),
    };
  });
  return { policies };
}
