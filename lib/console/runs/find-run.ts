import { and, eq, type SQL } from "drizzle-orm";
import { runCaptures, runs } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import { AppError } from "../base/errors";

/** Joins a run to its capture. */
export const CAPTURE_OF_RUN = and(
  eq(runCaptures.analysisId, runs.analysisId),
  eq(runCaptures.runId, runs.id),
);

/** Narrows a query on `run` to the row with this id, which may be any text. Throws `not_found`. */
export async function findRun<Row>(
  id: string,
  query: { where(which: SQL): PromiseLike<Row[]> },
): Promise<Row> {
  const [found] = uuidSchema.safeParse(id).success ? await query.where(eq(runs.id, id)) : [];
  if (!found) throw new AppError("not_found", "There is no such run.");
  return found;
}
