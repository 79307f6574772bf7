import { and, desc, eq, lt } from "drizzle-orm";
import { z } from "zod";
import { policyVersions } from "@/db/schema";
import { pageFields } from "@/lib/events/fields";
import { isPolicyName, isPresetName } from "@/lib/policy/names";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { decodeCursor, encodeCursor } from "../base/paging";
import { requireRole } from "../base/roles";
import { builtInSummary, noSuchPolicy, summaryOf, versionNumberSchema, versionSummarySchema } from "./policy";
import { SUMMARY_COLUMNS } from "./summary-columns";

export const versionQuerySchema = z.object(pageFields);
export const versionListSchema = z.object({
  versions: z.array(versionSummarySchema),
  next_cursor: z.string().nullable(),
});

/** Newest first. A preset's history ends with version 0. */
export async function listVersions(
  ctx: Context,
  name: string,
  query: z.input<typeof versionQuerySchema>,
): Promise<z.infer<typeof versionListSchema>> {
  requireRole(ctx.actor, "reader");
  const { limit, cursor } = parse(versionQuerySchema, query, "bad_request");
  if (!isPolicyName(name)) throw noSuchPolicy(name);
  const below = cursor ? decodeCursor(cursor, z.tuple([versionNumberSchema]))[0] : undefined;

  const rows = await ctx.db
    .select(SUMMARY_COLUMNS)
    .from(policyVersions)
    .where(
      and(eq(policyVersions.name, name), below === undefined ? undefined : lt(policyVersions.version, below)),
    )
    .orderBy(desc(policyVersions.version))
    .limit(limit + 1);
  const found = [...rows.map(summaryOf), ...(isPresetName(name) ? [builtInSummary(name)] : [])];
  if (found.length === 0) throw noSuchPolicy(name);

  const last = found.length > limit ? found[limit - 1] : undefined;
  return { versions: found.slice(0, limit), next_cursor: last ? encodeCursor([last.version]) : null };
}
