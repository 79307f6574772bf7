import { and, eq, inArray } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events } from "@/db/schema";
import { AppError } from "../base/errors";
import type { IncomingEvent, IncomingRun } from "./batch";
import { isRevoked } from "./save-run";

/**
 * For a run that the sender may not add to. A batch whose reply was lost, or a stop that is asked about before
 * a rerun, may come again under a new token.
 */
export async function refuseUnlessResent(
  tx: Queryable,
  { analysis_id, id }: IncomingRun,
  ownerId: string,
  sent: IncomingEvent[],
): Promise<void> {
  const places = [...new Set(sent.map(({ seq }) => seq))];
  const stored = and(eq(events.analysisId, analysis_id), eq(events.runId, id), inArray(events.seq, places));
  const isResent = (await tx.$count(events, stored)) === places.length;
  if (isResent && places.length > 0) return;
  if (!(await isRevoked(tx, ownerId)))
    throw new AppError("forbidden", "This run was started with another token, which has not been revoked.");
  if (!isResent)
    throw new AppError("forbidden", "This run was finished with another token, and lacks no event.");
}
