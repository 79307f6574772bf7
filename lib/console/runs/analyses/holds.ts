import { randomUUID } from "node:crypto";
import { inArray, sql } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { analyses, digestOf, identity } from "@/db/schema";
import { awaitWorkerCommits } from "@/db/citus";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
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

async function readIdentity(db: Queryable): Promise<Omit<Holds, "held">> {
  const [row] = await db.select().from(identity);
  if (!row) throw new Error("The console's identity, which a migration makes, is missing.");
  return { console_id: row.id, version: row.holdsVersion };
}

/** Call whenever an analysis's status changes. It locks a shared row, so take the analyses' own locks first. */
export async function renewHoldsVersion(tx: Queryable): Promise<void> {
  await tx.update(identity).set({ holdsVersion: randomUUID() });
}

export const readHoldsVersion = async (db: Queryable): Promise<string> => (await readIdentity(db)).version;

export async function listHolds(ctx: Context, query: z.infer<typeof holdsQuerySchema>): Promise<Holds> {
  requireRole(ctx.actor, "reader", "collector");
  // The version is read before the list, so a change between the two is fetched again next time.
  const known = await readIdentity(ctx.db);
  if (query.version === known.version) return { ...known, held: null };
  // A list older than its version would be kept until the next change.
  await awaitWorkerCommits(ctx.db);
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
