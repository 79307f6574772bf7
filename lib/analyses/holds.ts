import { randomUUID } from "node:crypto";
import { eq, inArray, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { analyses, digestOf, settings } from "@/db/schema";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { textSchema } from "@/lib/events/fields";

export const holdsQuerySchema = z.object({
  version: textSchema(100).optional().describe("The version that the caller already has."),
});

export const holdsSchema = z.object({
  console_id: z.guid().describe("Made with the database, and kept by its backups and replicas."),
  version: z.string(),
  held: z
    .object({ quarantined: z.array(z.string()), rejected: z.array(z.string()) })
    .nullable()
    .describe(
      "Each analysis as the first 32 hex digits of its id's SHA-256. Null if the version is the caller's.",
    ),
});
export type Holds = z.infer<typeof holdsSchema>;

async function readSetting(db: Queryable, name: string): Promise<string> {
  const [row] = await db.select().from(settings).where(eq(settings.name, name));
  if (!row) throw new Error(`The setting ${name}, which a migration makes, is missing.`);
  return row.value;
}

/** Random, so that a restored backup never repeats a version. The row stays locked until the change commits. */
export async function renewHoldsVersion(tx: Queryable): Promise<void> {
  await tx.update(settings).set({ value: randomUUID() }).where(eq(settings.name, "holds_version"));
}

export const readHoldsVersion = (db: Queryable): Promise<string> => readSetting(db, "holds_version");

export async function listHolds(ctx: Context, query: z.infer<typeof holdsQuerySchema>): Promise<Holds> {
  requireRole(ctx.actor, "reader", "collector");
  // The version is read before the list, so a change between the two is fetched again next time.
  const known = {
    console_id: await readSetting(ctx.db, "console_id"),
    version: await readHoldsVersion(ctx.db),
  };
  if (query.version === known.version) return { ...known, held: null };
  const rows = await ctx.db
    .select({
      status: analyses.status,
      digest: sql<string>`replace(${digestOf(analyses.id)}::text, '-', '')`,
    })
    .from(analyses)
    .where(inArray(analyses.status, ["quarantined", "rejected"]));
  const having = (wanted: string): string[] =>
    rows.flatMap(({ status, digest }) => (status === wanted ? digest : []));
  return { ...known, held: { quarantined: having("quarantined"), rejected: having("rejected") } };
}
