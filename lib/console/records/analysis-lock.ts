import { eq } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { analyses } from "@/db/schema";

/** Until the transaction ends, nothing else writes the analysis's runs, events or reviews. */
export async function lockAnalysis(tx: Queryable, id: string): Promise<void> {
  await tx.select({ id: analyses.id }).from(analyses).where(eq(analyses.id, id)).for("no key update");
}
