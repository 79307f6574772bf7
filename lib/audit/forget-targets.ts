import { and, eq, sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, targets } from "@/db/schema";
import { equalByHash } from "./event-rows";

/** Of the targets of deleted events, drops those that no other event has. The caller holds the analysis's lock. */
export async function forgetUnusedTargets(
  tx: Queryable,
  analysisId: string,
  digests: string[],
): Promise<void> {
  // As `not exists`, this could become a join that reads every event of the analysis.
  const unused = sql`(select 1 from ${events}
    where ${equalByHash(events.pathOrAddr, targets.target)} and ${events.analysisId} = ${analysisId}
    order by ts desc, id desc limit 1) is null`;
  const among = sql`${targets.digest} = any(${sql.param(digests)}::uuid[])`;
  await tx.delete(targets).where(and(eq(targets.analysisId, analysisId), among, unused));
}
