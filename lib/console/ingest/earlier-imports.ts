import { sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { IMPORT_LABELS, type EarlierImport } from "@/lib/events/imported";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { IS_IMPORTED } from "../runs/imported";

const MAX_IMPORTS = 1000;

const earlierImportSchema: z.ZodType<EarlierImport> = z.object({
  digest: z.string().max(64),
  events: z.coerce.number().int().min(0),
  skipped: z.coerce.number().int().min(0),
  dry_run: z.boolean(),
});
export const importListSchema = z.object({ imports: z.array(earlierImportSchema) });

const label = (name: string): SQL => sql`labels ->> ${name}::text`;

/** The analysis's newest imports of which every run is stored whole. */
export async function listEarlierImports(
  ctx: Context,
  analysisId: string,
): Promise<z.infer<typeof importListSchema>> {
  requireRole(ctx.actor, "collector", "reader");
  const { rows } = await ctx.db.execute(sql`
    select ${label(IMPORT_LABELS.digest)} as digest, ${label(IMPORT_LABELS.events)} as events,
      ${label(IMPORT_LABELS.skipped)} as skipped, mode = 'dry-run' as dry_run
    from run
    where analysis_id = ${analysisId} and ${IS_IMPORTED} and finished_at is not null and event_count = last_seq
    group by 1, 2, 3, 4
    having count(*)::text = max(${label(IMPORT_LABELS.runs)})
    order by max(created_at) desc
    limit ${MAX_IMPORTS}`);
  // Any sender can write labels.
  return { imports: rows.flatMap((row) => earlierImportSchema.safeParse(row).data ?? []) };
}
